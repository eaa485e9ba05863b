// The metrics of a daemon that is in a Kafka group.
#pragma once

#include "daemon/transport/http/exposition.h"
#include "efda/v1/control.pb.h"

namespace efda::daemon::http {

void AddKafka(const v1::KafkaStatus& kafka, Exposition& out);

}  // namespace efda::daemon::http
