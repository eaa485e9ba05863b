#include "bench/load/outlets.h"

#include <thread>

#include "base/limits.h"
#include "base/text.h"
#include "client/publisher.h"
#include "client/trainer.h"
#include "wire/events.h"

namespace efda::bench {
namespace {

using namespace std::chrono_literals;

// Half of the credit that the daemon gives.
constexpr std::size_t kWindowBytes = 4 * limits::kMebibyte;
constexpr std::size_t kWindowRequests = 256;

class OwnSender final : public Outlet {
 public:
  explicit OwnSender(std::unique_ptr<client::Sender> sender) : sender_(std::move(sender)) {}

  void Send(const std::string& /*model*/, const Batch& batch) override { sender_->Send(batch); }
  void Flush() override { sender_->Flush(); }

 private:
  std::unique_ptr<client::Sender> sender_;
};

// One producer's numbered events, for any model.
class Numbering {
 public:
  void Encode(const std::string& model, const Batch& batch, v1::Events& events) {
    wire::Encode(batch, events);
    events.set_model(model);
    events.mutable_origin()->set_producer(producer);
    events.mutable_origin()->set_sequence(std::exchange(rows, rows + batch.rows));
  }

  std::string producer = RandomName();
  std::uint64_t rows = 0;
};

class SharedFeed final : public Outlet {
 public:
  explicit SharedFeed(const client::Target& target) : control_(target) {
    socket_.set(zmq::sockopt::sndhwm, 0);
    target.Connect(socket_, control_.Locate(control_.Status().feed()));
    if (!client::WaitForInput({socket_}, 1min)) throw std::runtime_error("the feed is silent");
  }

  void Send(const std::string& model, const Batch& batch) override {
    numbering_.Encode(model, batch, events_);
    bytes_since_mark_ += socket_.send(net::Serialise(events_), zmq::send_flags::none).value();
    if (bytes_since_mark_ < kWindowBytes) return;

    bytes_since_mark_ = 0;
    Await(std::exchange(mark_, numbering_.rows));
  }

  void Flush() override { Await(numbering_.rows); }

 private:
  void Await(std::uint64_t rows) {
    const auto progress = [this] {
      return control_.Progress(numbering_.producer, /*on_feed=*/true, UINT64_MAX);
    };
    while (progress().producer().sequence() < rows) std::this_thread::sleep_for(1ms);
  }

  client::Control control_;
  zmq::socket_t socket_{client::Context(), zmq::socket_type::xpub};
  Numbering numbering_;
  v1::Events events_;
  std::size_t bytes_since_mark_ = 0;
  std::uint64_t mark_ = 0;
};

class Requests final : public Outlet {
 public:
  Requests(const Setup& setup, OnPosteriors on_posteriors)
      : setup_(setup), channel_(TargetOf(setup)), on_posteriors_(std::move(on_posteriors)) {
    if (setup.operation == Operation::kExplain) query_.settings["outputs"] = kExplanationOutputs;
  }

  void Send(const std::string& model, const Batch& batch) override {
    while (channel_.pending() >= kWindowRequests || channel_.pending_bytes() >= 2 * kWindowBytes) {
      Collect();
    }

    if (setup_.is_query()) {
      request_ = client::PredictRequest(model, batch, query_);
    } else {
      numbering_.Encode(model, batch, *request_.mutable_learn()->mutable_events());
    }
    channel_.Send(request_);
  }

  void Flush() override {
    while (channel_.pending() > 0) Collect();
  }

 private:
  void Collect() {
    const client::Response response = channel_.Receive();
    for (const v1::Posteriors& posteriors : response.reply.outcome().posteriors()) {
      on_posteriors_(posteriors);
    }
  }

  const Setup& setup_;
  client::Channel channel_;
  OnPosteriors on_posteriors_;
  Query query_;
  Numbering numbering_;
  v1::Request request_;
};

}  // namespace

client::Target TargetOf(const Setup& setup) {
  return {.control = net::Endpoint(setup.endpoint), .connect_timeout = 10s};
}

std::unique_ptr<Outlet> FeedOutlet(const Setup& setup) {
  const client::Target target = TargetOf(setup);
  if (setup.models.size() > 1) return std::make_unique<SharedFeed>(target);
  return std::make_unique<OwnSender>(std::make_unique<client::Publisher>(target, setup.models[0]));
}

std::unique_ptr<Outlet> ControlOutlet(const Setup& setup, OnPosteriors on_posteriors) {
  if (setup.models.size() > 1 || setup.is_query()) {
    return std::make_unique<Requests>(setup, std::move(on_posteriors));
  }
  const client::Trainer::Options options{.model = setup.models[0]};
  return std::make_unique<OwnSender>(std::make_unique<client::Trainer>(TargetOf(setup), options));
}

}  // namespace efda::bench
