#include <random>
#include <thread>

#include <fmt/format.h>

#include "cli/commands/interrupt.h"
#include "cli/commands/source.h"
#include "cli/kafka/topics.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "cli/output/quantities.h"
#include "client/control.h"
#include "kafka/pieces.h"
#include "kafka/routing.h"
#include "kafka/writer.h"
#include "wire/events.h"

namespace efda::cli {
namespace {

using namespace std::chrono_literals;

// Each row with an id goes to that id's partition. Batches of other rows take turns.
class TopicSender {
 public:
  TopicSender(const Arguments& arguments, const Topic& topic)
      : topic_(topic.name),
        writer_(
            ClusterOf(topic),
            {.defaults = {{"message.timeout.ms", fmt::to_string(arguments.Target().timeout / 1ms)}},
             .gives_up = [this] { return GivesUp(); }}),
        partitions_(Open(FirstWait(arguments))),
        turn_(static_cast<std::int32_t>(std::random_device()() >> 1) % partitions_) {
    events_.set_model(arguments.model);
  }

  void Send(const Batch& batch) {
    partitions_ = watch_.Partitions(writer_.client(), topic_, partitions_);
    turn_ = (turn_ + 1) % partitions_;
    for (const auto& [partition, rows] : kafka::Route(batch, partitions_, turn_)) {
      SendTo(partition, rows);
    }
  }

  void Idle() { writer_.Poll(2ms); }
  void Flush() { writer_.Flush(); }

 private:
  // The group's daemons may be about to create the topic.
  std::int32_t Open(client::Duration wait) {
    for (const auto end = client::Clock::now() + wait;; std::this_thread::sleep_for(100ms)) {
      try {
        return writer_.Open(topic_, kafka::Writer::Packing::kAsConfigured, wait);
      } catch (const Error& error) {
        if (error.cause() != Cause::kUnavailable || client::Clock::now() > end) throw;
      }
    }
  }

  // After an interrupt, the records under way get a moment to arrive.
  bool GivesUp() {
    if (interrupted != 0 && !deadline_) deadline_ = client::Clock::now() + 1s;
    return deadline_ && client::Clock::now() > *deadline_;
  }

  void SendTo(std::int32_t partition, const Batch& batch) {
    wire::Encode(batch, events_);
    if (batch.rows == 1 || events_.ByteSizeLong() <= kafka::kPieceBytes) {
      return writer_.Send({topic_, partition}, {}, events_.SerializeAsString());
    }
    const std::size_t half = batch.rows / 2;
    SendTo(partition, batch.Slice(0, half));
    SendTo(partition, batch.Slice(half, batch.rows - half));
  }

  std::string topic_;
  kafka::Writer writer_;
  std::int32_t partitions_;
  std::int32_t turn_;
  GrowthWatch watch_;
  v1::Events events_;
  std::optional<client::Clock::time_point> deadline_;
};

// Without a daemon to ask, the file alone says which columns are categories.
v1::Spec KnownFeatures(const Arguments& arguments) {
  if (!arguments.state_dir && !arguments.control) return {};
  return client::Control(arguments.Target()).Summary(arguments.model).spec();
}

}  // namespace

int PublishToTopic(const RowArguments& arguments, const Topic& topic) {
  Source source(arguments.file, arguments, KnownFeatures(arguments));
  source.WatchLabels();
  TopicSender sender(arguments, topic);
  CatchInterrupts();

  std::uint64_t published = 0;
  for (Chunk chunk; interrupted == 0;) {
    if (source.WouldWait()) {
      sender.Idle();
      continue;
    }
    if (!source.Read(chunk)) break;
    sender.Send(chunk.batch);
    published += chunk.batch.rows;
  }
  const bool is_whole = interrupted == 0;
  sender.Flush();

  if (!is_whole) Say("interrupted");
  if (arguments.json) {
    PrintJson({{"published", published}, {"refused", source.refused()}});
  } else if (source.refused() > 0) {
    Print("published {}, refused {}\n", Counted(published, "row"), source.refused());
  } else {
    Print("published {}\n", Counted(published, "row"));
  }
  return is_whole && source.refused() == 0 ? 0 : 1;
}

}  // namespace efda::cli
