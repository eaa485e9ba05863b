#include "daemon/threads/loop.h"

#include <algorithm>
#include <thread>

#include <absl/cleanup/cleanup.h>
#include <boost/asio/executor_work_guard.hpp>

namespace efda::daemon {
namespace {

// The longest that the loop goes unserved.
constexpr std::chrono::microseconds kGlance(500);

// Beyond one for each core, so that a few long jobs leave a thread for the short ones.
constexpr std::size_t kSpareThreads = 14;

thread_local bool has_lock = false;

}  // namespace

void Loop::Inside(Work work) {
  if (has_lock) return work();

  const std::scoped_lock lock(lock_);
  has_lock = true;
  const absl::Cleanup leave = [] { has_lock = false; };
  work();
}

void Loop::Aside(Work work) {
  if (!has_lock) return work();

  {
    const std::scoped_lock rota(rota_);
    --serving_;
    if (!std::exchange(has_stepped_aside_, true)) stirred_.notify_one();
  }
  has_lock = false;
  lock_.unlock();

  const absl::Cleanup come_back = [this] {
    lock_.lock();
    has_lock = true;
    const std::scoped_lock rota(rota_);
    ++serving_;
  };
  work();
}

bool Loop::IsRelieved() {
  const std::scoped_lock rota(rota_);
  return serving_ > 1 && !is_stopped_;
}

// The first thread that is free, so that few have their caches and buffers in use.
void Loop::Relieve() {
  auto thread = std::ranges::find(threads_, false, &Thread::is_on_duty);
  if (thread == threads_.end()) {
    static const std::size_t most = std::thread::hardware_concurrency() + kSpareThreads;
    if (threads_.size() == most) return;
    thread = threads_.emplace(threads_.end());
    thread->end = std::async(std::launch::async, &Loop::Serve, this, std::ref(*thread));
  }
  ++serving_;
  thread->is_on_duty = true;
  thread->called.notify_one();
}

// One thread is enough for the loop. False once that has stopped.
bool Loop::AwaitDuty(Thread& thread) {
  std::unique_lock rota(rota_);
  if (serving_ > 1) {
    --serving_;
    thread.is_on_duty = false;
    thread.called.wait(rota, [&] { return thread.is_on_duty || is_stopped_; });
  }
  return !is_stopped_;
}

void Loop::Serve(Thread& thread) {
  const absl::Cleanup stop = [this] { Stop(); };
  do {
    io_.run_one();
  } while (AwaitDuty(thread));
}

// This thread only watches. It glances at the others while they keep stepping aside, and else
// sleeps.
void Loop::Run() {
  const auto work = boost::asio::make_work_guard(io_);
  for (std::unique_lock rota(rota_); !is_stopped_;) {
    if (serving_ == 0) Relieve();
    stirred_.wait(rota, [this] { return has_stepped_aside_ || is_stopped_; });
    has_stepped_aside_ = false;

    rota.unlock();
    std::this_thread::sleep_for(kGlance);
    rota.lock();
  }

  for (const Thread& thread : threads_) thread.end.wait();
  for (Thread& thread : threads_) thread.end.get();
}

void Loop::Stop() {
  const std::scoped_lock rota(rota_);
  is_stopped_ = true;
  io_.stop();
  stirred_.notify_one();
  for (Thread& thread : threads_) thread.called.notify_one();
}

}  // namespace efda::daemon
