// A daemon's part in its Kafka group, for people.
#pragma once

#include <string>

#include "efda/v1/control.pb.h"

namespace efda::cli {

// It can store, and its group, if it has one, works.
bool IsHealthy(const v1::Status& status);

std::string Headline(const v1::KafkaStatus& status);
void PrintPartitions(const v1::KafkaStatus& status);

}  // namespace efda::cli
