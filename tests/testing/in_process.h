// The daemon without its sockets.
#pragma once

#include <future>
#include <string>
#include <thread>

#include "daemon/core/commands.h"
#include "daemon/core/feed.h"

namespace efda::test {

class InProcess {
 public:
  // To destroy it is to kill it, unless its service was closed.
  explicit InProcess(const Path& folder, daemon::Listeners listeners = {})
      : service({.state_dir = folder, .memory_bytes = std::size_t{64} << 30, .threads = 1}) {
    service.listeners = std::move(listeners);
    service.Start();
  }
  ~InProcess() {
    commands_.Close();
    service.Stop();
  }

  // The future has the reply's frames.
  std::future<std::vector<std::string>> Send(std::string request,
                                             const std::string& connection = "",
                                             std::string file = "") {
    const auto promise = std::make_shared<std::promise<std::vector<std::string>>>();
    const auto bytes = std::make_shared<std::array<std::string, 2>>(
        std::array{std::move(request), std::move(file)});
    daemon::Call call{connection, daemon::Access::kAdmin, {{(*bytes)[0]}, bytes}};
    if (!(*bytes)[1].empty()) call.frames.bytes.emplace_back((*bytes)[1]);
    call.is_behind = [] { return false; };
    call.prepare = [promise](std::vector<std::string> frames) {
      return daemon::Call::Reply{
          [promise, frames = std::move(frames)] { promise->set_value(frames); }};
    };

    auto future = promise->get_future();
    commands_.Submit(std::move(call));
    return future;
  }

  v1::Reply Ask(const v1::Request& request, const std::string& connection = "",
                std::string file = "") {
    v1::Reply reply;
    reply.ParseFromString(Send(request.SerializeAsString(), connection, std::move(file)).get()[0]);
    return reply;
  }

  void Publish(std::string events) {
    const auto bytes = std::make_shared<std::string>(std::move(events));
    feed_.Add({{*bytes}, bytes}, source_);
  }

  void AwaitFeed() const {
    while (!feed_.is_idle()) std::this_thread::yield();
  }

  // A copy, with its log.
  Model Get(const std::string& name) {
    std::packaged_task<Model(daemon::Host&)> copy([&](daemon::Host& host) {
      const Model& model = host.Get(name).Read();
      ModelState state = model.Save();
      state.statistics.Trust();
      state.monitor.Trust();
      LogContents log = model.log().Contents();
      for (auto& blob : log.segments)
        blob = std::make_shared<Blob>(std::string(blob->Read(0, blob->size()).bytes));
      return Model(std::move(state), std::move(log));
    });
    auto future = copy.get_future();
    const auto task = std::make_shared<decltype(copy)>(std::move(copy));
    daemon::Host::Visit(service, name, daemon::Host::Loads::kAll,
                        [task](daemon::Host& host) { (*task)(host); });
    return future.get();
  }

  daemon::Service service;

 private:
  daemon::FeedSource source_;
  daemon::Feed feed_{service};
  daemon::Commands commands_{service};
};

}  // namespace efda::test
