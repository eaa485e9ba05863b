// Measures efdad through the C++ client. Every event is labelled, and its posterior is received.
#include <atomic>
#include <future>
#include <thread>

#include <absl/cleanup/cleanup.h>

#include "bench/listener.h"
#include "client/publisher.h"
#include "client/trainer.h"

namespace efda::bench {
namespace {

using namespace std::chrono_literals;

std::vector<double> ProbeControl(const client::Target& target, const std::atomic<bool>& done) {
  client::Control control(target);
  std::vector<double> seconds;
  do {
    const Clock::time_point start = Clock::now();
    control.Status();
    seconds.push_back(SecondsSince(start));
    std::this_thread::sleep_for(3ms);
  } while (!done);
  return seconds;
}

// The first pass over the workload starts from an empty model, and is timed apart.
Json Stream(const Options& options, const Workload& workload, const client::Target& target,
            client::Sender& sender) {
  const std::vector<Batch> batches = workload.Batches(options.block);
  Listener listener(target, workload);

  const auto send_while = [&](const auto& wants_more) {
    const std::uint64_t before = sender.delivery().sent;
    const Clock::time_point start = Clock::now();
    for (std::size_t next = 0; wants_more(sender.delivery().sent - before, start);) {
      for (std::size_t rows = 0; rows < 256; next = (next + 1) % batches.size()) {
        sender.Send(batches[next]);
        rows += batches[next].rows;
      }
      listener.TakeWhatHasCome();
    }
    sender.Flush();
    listener.Await(sender.delivery().sent);
    return static_cast<double>(sender.delivery().sent - before) / SecondsSince(start);
  };

  Json result;
  result["cold_events_per_second"] =
      send_while([&](std::uint64_t sent, auto /*start*/) { return sent < workload.rows(); });

  std::atomic<bool> done = false;
  std::future<std::vector<double>> probes;
  if (options.probe) probes = std::async(std::launch::async, ProbeControl, target, std::ref(done));
  const absl::Cleanup stop_probing = [&done] { done = true; };

  result["events_per_second"] = send_while([&](std::uint64_t sent, Clock::time_point start) {
    return options.events > 0 ? sent < options.events : SecondsSince(start) < options.seconds;
  });
  done = true;
  if (options.probe) result["control"] = Percentiles(probes.get());

  if (client::Control(target).Summary("").learned() != sender.delivery().sent) {
    throw std::runtime_error("not every event was learned");
  }
  result["log_loss"] = listener.loss().points();
  return result;
}

}  // namespace

Json Feed(const Options& options) {
  const Workload workload(options);
  const client::Target target = CreateModel(options, workload);
  client::Publisher publisher(target, "");
  return Stream(options, workload, target, publisher);
}

Json Acknowledged(const Options& options) {
  const Workload workload(options);
  const client::Target target = CreateModel(options, workload);
  client::Trainer trainer(target, {});
  return Stream(options, workload, target, trainer);
}

// On a model that has learned a quarter of the workload, so that it knows its classes.
Json RoundTrip(const Options& options) {
  const Workload workload(options);
  const client::Target target = CreateModel(options, workload);
  client::Publisher publisher(target, "");
  const std::vector<Batch> blocks = workload.Batches(1024);
  for (const Batch& block : std::span(blocks).first(blocks.size() / 4)) publisher.Send(block);
  publisher.Flush();

  const std::vector<Batch> events = workload.Batches(1);
  client::Subscriber subscriber(target, "");
  return TimeRoundTrips(options, [&](std::size_t row) {
    publisher.Send(events[row % events.size()]);
    if (!subscriber.Next(60s)) throw std::runtime_error("no posterior came");
  });
}

// The floor for any ZeroMQ service: a message of one event's size, sent straight back. The server
// has a context, and so an I/O thread, of its own, as another process would.
Json Echo(const Options& options) {
  zmq::context_t context;
  zmq::socket_t server(context, zmq::socket_type::dealer);
  server.bind("tcp://127.0.0.1:*");
  zmq::socket_t socket(client::Context(), zmq::socket_type::dealer);
  socket.connect(server.get(zmq::sockopt::last_endpoint));

  const std::jthread echo([&server] {
    for (zmq::message_t frame; server.recv(frame) && !frame.empty();) {
      server.send(frame, zmq::send_flags::none);
    }
  });
  Json result = TimeRoundTrips(options, [&](std::size_t /*row*/) {
    zmq::message_t frame(std::string(options.features * sizeof(float), 'x'));
    socket.send(frame, zmq::send_flags::none);
    std::ignore = socket.recv(frame);
  });
  socket.send(zmq::message_t(), zmq::send_flags::none);
  return result;
}

}  // namespace efda::bench
