// efdad, through the feed and the control socket.
#include <unordered_map>

#include "base/file.h"
#include "bench/load/answers.h"
#include "bench/load/interface.h"
#include "bench/load/outlets.h"
#include "client/control.h"
#include "wire/posteriors.h"

namespace efda::bench {
namespace {

using namespace std::chrono_literals;

// As client::Subscriber, but for any number of models, from their first posteriors on. It throws
// if it misses one.
class Listener {
 public:
  Listener(const Setup& setup, OnPosteriors on_posteriors)
      : on_posteriors_(std::move(on_posteriors)) {
    client::Control control(TargetOf(setup));
    socket_.set(zmq::sockopt::rcvhwm, 0);
    socket_.set(zmq::sockopt::rcvtimeo, 60'000);
    socket_.set(zmq::sockopt::subscribe,
                setup.models.size() == 1 ? wire::Topic(setup.models[0]) : "");
    control.channel().target().Connect(socket_, control.Locate(control.Status().posteriors()));
    Await();  // The daemon greets a subscription.
  }

  void Poll() {
    while (Read(zmq::recv_flags::dontwait)) {
    }
  }

  void Await() {
    if (!Read(zmq::recv_flags::none)) throw std::runtime_error("no posterior came");
  }

 private:
  bool Read(zmq::recv_flags flags) {
    zmq::message_t topic;
    zmq::message_t body;
    if (!socket_.recv(topic, flags) || !socket_.recv(body)) return false;

    const bool is_alarm = topic.to_string_view().starts_with('@');
    if (!is_alarm && message_.ParseFromArray(body.data(), static_cast<int>(body.size()))) Take();
    return true;
  }

  void Take() {
    std::uint64_t& expected = received_[message_.model()];
    if (message_.sequence() != expected) {
      throw std::runtime_error("the subscriber missed posteriors of " + message_.model());
    }
    expected += message_.rows();
    if (message_.rows() > 0) on_posteriors_(message_);
  }

  OnPosteriors on_posteriors_;
  zmq::socket_t socket_{client::Context(), zmq::socket_type::sub};
  v1::Posteriors message_;
  std::unordered_map<std::string, std::uint64_t> received_;
};

class Events final : public Interface {
 public:
  Events(const Setup& setup, bool on_feed)
      : answers_(setup), source_(setup, [this, &setup](std::size_t model, const Batch& batch) {
          outlet_->Send(setup.models[model], batch);
        }) {
    for (const std::string& name : setup.models) places_.emplace(name, places_.size());
    const auto take = [this](const v1::Posteriors& posteriors) {
      answers_.Take(places_.at(posteriors.model()), posteriors.classes(),
                    wire::Probabilities(posteriors));
    };

    outlet_ = on_feed ? FeedOutlet(setup) : ControlOutlet(setup, take);
    const bool is_published = on_feed || !setup.is_query();
    if (is_published && setup.operation != Operation::kLearn) listener_.emplace(setup, take);
  }

  void Send(std::size_t blocks) override { source_.Give(blocks); }

  void Poll() override {
    if (listener_) listener_->Poll();
  }

  void Await(std::uint64_t events) override {
    while (listener_ && answers_.count() < events) listener_->Await();
  }

  void Flush() override {
    source_.Settle();
    outlet_->Flush();
    Await(source_.events());
  }

  [[nodiscard]] std::span<const float> likelihoods() const override {
    return answers_.likelihoods();
  }

 private:
  std::unordered_map<std::string, std::size_t> places_;
  Answers answers_;
  Source source_;
  std::unique_ptr<Outlet> outlet_;
  std::optional<Listener> listener_;
};

// Each block is one call, which waits for its reply.
class Calls final : public Interface {
 public:
  using Call = std::function<void(client::Control&, const std::string& model)>;

  Calls(const Setup& setup, Call call)
      : models_(setup.models), control_(TargetOf(setup)), call_(std::move(call)) {}

  void Send(std::size_t blocks) override {
    for (; blocks > 0; --blocks) call_(control_, models_[calls_++ % models_.size()]);
  }

 private:
  std::span<const std::string> models_;
  client::Control control_;
  Call call_;
  std::size_t calls_ = 0;
};

}  // namespace

std::unique_ptr<Interface> OpenFeed(const Setup& setup) {
  return std::make_unique<Events>(setup, /*on_feed=*/true);
}

std::unique_ptr<Interface> OpenAcknowledged(const Setup& setup) {
  if (setup.operation != Operation::kMerge) {
    return std::make_unique<Events>(setup, /*on_feed=*/false);
  }
  return std::make_unique<Calls>(
      setup, [file = ReadFile(setup.shard)](client::Control& control, const std::string& model) {
        control.Merge(model, file);
      });
}

std::unique_ptr<Interface> OpenStatus(const Setup& setup) {
  return std::make_unique<Calls>(
      setup, [](client::Control& control, const std::string& /*model*/) { control.Status(); });
}

}  // namespace efda::bench
