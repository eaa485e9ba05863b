// Measures events with ids: late labels, and what pending events cost.
#include <utility>

#include <fmt/core.h>

#include "bench/listener.h"
#include "client/publisher.h"
#include "client/trainer.h"

namespace efda::bench {
namespace {

constexpr std::size_t kDelay = 100'000;  // Events.

// Ten characters, as in "e000000042".
TextColumn Ids(std::uint64_t first, std::size_t count) {
  TextColumn ids;
  for (std::uint64_t number = first; number < first + count; ++number)
    ids.Add(fmt::format("e{:09}", number));
  return ids;
}

Json Stream(const Options& options, const Workload& workload, const client::Target& target,
            client::Sender& sender) {
  std::vector<Batch> events = workload.Batches(options.block);
  std::vector<Batch> labels;
  labels.reserve(events.size());
  for (Batch& batch : events)
    labels.push_back({.rows = batch.rows, .labels = std::exchange(batch.labels, {})});

  Listener listener(target, workload);
  const auto send = [&](std::vector<Batch>& batches, std::uint64_t block) {
    Batch& batch = batches[block % batches.size()];
    batch.ids = Ids(block * options.block, batch.rows);
    sender.Send(batch);
    listener.TakeWhatHasCome();
  };

  const std::uint64_t blocks = options.events / options.block;
  const std::uint64_t delay = kDelay / options.block;
  const Clock::time_point start = Clock::now();
  for (std::uint64_t block = 0; block < blocks + delay; ++block) {
    if (block < blocks) send(events, block);
    if (block >= delay) send(labels, block - delay);
  }
  sender.Flush();
  listener.Await(blocks * options.block);
  const double seconds = SecondsSince(start);

  if (client::Control(target).Summary("").learned() != blocks * options.block) {
    throw std::runtime_error("not every label was learned");
  }
  return {{"events_per_second", static_cast<double>(blocks * options.block) / seconds}};
}

}  // namespace

Json LateOnFeed(const Options& options) {
  const Workload workload(options);
  const client::Target target = CreateModel(options, workload);
  client::Publisher publisher(target, "");
  return Stream(options, workload, target, publisher);
}

Json LateAcknowledged(const Options& options) {
  const Workload workload(options);
  const client::Target target = CreateModel(options, workload);
  client::Trainer trainer(target, {});
  return Stream(options, workload, target, trainer);
}

// On a model that knows its classes, so that each event's posterior is remembered too.
Json Pending(const Options& options) {
  const Workload workload(options);
  const client::Target target = CreateModel(options, workload);
  client::Trainer trainer(target, {});
  std::vector<Batch> events = workload.Batches(options.block);
  trainer.Send(events[0]);

  std::uint64_t sent = 0;
  for (; sent < options.events; sent += options.block) {
    Batch& batch = events[sent / options.block % events.size()];
    batch.labels.Clear();
    batch.ids = Ids(sent, batch.rows);
    trainer.Send(batch);
  }
  trainer.Flush();

  if (client::Control(target).Summary("").remembered().pending() != sent) {
    throw std::runtime_error("not every event is pending");
  }
  const std::size_t event_bytes = options.features * sizeof(float) + Ids(0, 1)[0].size();
  return {{"raw_megabytes", static_cast<double>(sent * event_bytes) / 1e6}};
}

}  // namespace efda::bench
