// A copy of the group's offsets in the topic of queries. Kafka drops its own a week after the group
// becomes empty, and the queries that it still has would then be scored twice.
#pragma once

#include <optional>
#include <stop_token>

#include "daemon/transport/kafka/plan.h"
#include "kafka/writer.h"

namespace efda::daemon {

// Adds to the writer's transaction. It has opened the topic of shares.
void StoreQueryOffset(const GroupConfig& config, std::int32_t partition, std::int64_t offset,
                      kafka::Writer& writer);

std::optional<std::int64_t> FindQueryOffset(const GroupConfig& config, std::int32_t partition,
                                            const std::stop_token& stop);

}  // namespace efda::daemon
