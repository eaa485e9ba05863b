// Writes the workload to a Kafka topic, for kafka.py. The endpoint is BROKERS/TOPIC.
#include <thread>

#include "bench/workload.h"
#include "kafka/writer.h"
#include "wire/events.h"

namespace efda::bench {

// Without a number of events, it trickles: a record to each partition every 50 ms.
Json FillTopic(const Options& options) {
  using namespace std::chrono_literals;

  const std::size_t slash = options.endpoint.find('/');
  kafka::Place place{options.endpoint.substr(slash + 1)};
  kafka::Writer writer({options.endpoint.substr(0, slash)}, {});
  const auto partitions = writer.Open(place.topic, kafka::Writer::Packing::kAsConfigured, 30s);

  const std::vector<Batch> batches = Workload(options).Batches(options.block);
  const Clock::time_point start = Clock::now();
  const bool trickles = options.events == 0;
  std::uint64_t sent = 0;
  v1::Events events;
  for (std::size_t next = 0;
       trickles ? SecondsSince(start) < options.seconds : sent < options.events; ++next) {
    wire::Encode(batches[next % batches.size()], events);
    writer.Send(place, {}, events.SerializeAsString());
    sent += events.rows();

    place.partition = (place.partition + 1) % partitions;
    if (trickles && place.partition == 0) std::this_thread::sleep_for(50ms);
  }
  writer.Flush();
  return {{"events", sent}};
}

}  // namespace efda::bench
