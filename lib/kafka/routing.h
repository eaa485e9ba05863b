// Which partition each row of a batch belongs on.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "feature/batch.h"

namespace efda::kafka {

// Where Kafka's Java producer puts a record with this key, and librdkafka's with murmur2.
std::int32_t PartitionOf(std::string_view id, std::int32_t partitions);

// Rows with an id go to its partition, and the others to `for_the_rest`. They keep their order.
std::map<std::int32_t, Batch> Route(const Batch& batch, std::int32_t partitions,
                                    std::int32_t for_the_rest);

}  // namespace efda::kafka
