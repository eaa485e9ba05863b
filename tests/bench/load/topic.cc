// Writes blocks to the partitions of a Kafka topic in turn.
#include "bench/load/interface.h"
#include "bench/load/source.h"
#include "kafka/writer.h"
#include "wire/events.h"

namespace efda::bench {
namespace {

class Topic final : public Interface {
 public:
  Topic(const Setup& setup, const std::string& brokers, const std::string& topic)
      : writer_({brokers}, {}),
        place_{topic},
        partitions_(
            writer_.Open(topic, kafka::Writer::Packing::kAsConfigured, std::chrono::seconds(30))),
        source_(setup, [this](std::size_t /*model*/, const Batch& batch) { Write(batch); }) {}

  void Send(std::size_t blocks) override { source_.Give(blocks); }
  void Flush() override { writer_.Flush(); }

 private:
  void Write(const Batch& batch) {
    wire::Encode(batch, events_);
    writer_.Send(place_, {}, events_.SerializeAsString());
    place_.partition = (place_.partition + 1) % partitions_;
  }

  kafka::Writer writer_;
  kafka::Place place_;
  std::int32_t partitions_;
  Source source_;
  v1::Events events_;
};

}  // namespace

std::unique_ptr<Interface> OpenTopic(const Setup& setup) {
  const std::size_t slash = setup.endpoint.find('/');
  return std::make_unique<Topic>(setup, setup.endpoint.substr(0, slash),
                                 setup.endpoint.substr(slash + 1));
}

}  // namespace efda::bench
