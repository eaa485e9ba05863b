// The daemon's event loop. Its handlers run one at a time, under one lock, and so share all state
// freely. One with work to do on a model steps aside for it: it lets go of the lock, and if the
// work lasts, another thread serves the loop meanwhile. Short work so costs no change of thread,
// and nobody has to foresee which work will be long.
#pragma once

#include <chrono>
#include <condition_variable>
#include <future>
#include <list>
#include <mutex>
#include <utility>

#include <absl/functional/function_ref.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

namespace efda::daemon {

class Loop {
 public:
  using Work = absl::FunctionRef<void()>;

  // For timers and descriptors, whose handlers must come from Handler().
  [[nodiscard]] boost::asio::io_context& io() { return io_; }

  template <typename Function>
  auto Handler(Function function) {
    return [this, function = std::move(function)](const auto&... arguments) mutable {
      Inside([&] { function(arguments...); });
    };
  }

  // From any thread.
  template <typename Function>
  void Post(Function function) {
    boost::asio::post(io_, Handler(std::move(function)));
  }

  // Returns once it was stopped and every handler has ended. Throws what a handler threw.
  void Run();
  void Stop();

  // Runs work without the lock. It may touch only what its job has claimed: see Lanes.
  void Aside(Work work);

  // Runs work with the lock, as from within Aside().
  void Inside(Work work);

  // For a handler whose work was long: whether another thread serves the loop, so that it need not
  // hurry back.
  [[nodiscard]] bool MayWorkOn();

 private:
  struct Thread {
    bool is_on_duty = false;
    std::condition_variable called;
    std::future<void> end;
  };

  void Relieve();
  void Serve(Thread& thread);
  bool AwaitDuty(Thread& thread);

  boost::asio::io_context io_;
  std::mutex lock_;

  std::mutex rota_;  // For all below.
  int serving_ = 0;  // Threads that are on duty, and not aside.
  std::chrono::steady_clock::time_point stepped_aside_at_;  // When a handler last left the loop.
  bool has_stepped_aside_ = false;                          // Since the last glance.
  bool is_stopped_ = false;
  std::condition_variable stirred_;
  std::list<Thread> threads_;
};

}  // namespace efda::daemon
