#include "daemon/threads/loop.h"

#include <algorithm>
#include <optional>
#include <thread>

#include <absl/cleanup/cleanup.h>
#include <boost/asio/executor_work_guard.hpp>

namespace efda::daemon {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The longest that the loop goes unserved.
constexpr Clock::duration kGlance = 1ms;

const std::size_t kCores = std::thread::hardware_concurrency();

// Work that is worth a thread. Two cores are kept busy by the loop, libzmq and the journal, so
// there another thread only shortens the others' wait.
const Clock::duration kLongWork = kCores > 2 ? 100us : kGlance;

// Beyond one for each core, so that a few long jobs leave a thread for the short ones.
constexpr std::size_t kSpareThreads = 14;

thread_local bool has_lock = false;
thread_local std::optional<Clock::time_point> left_at;  // When its handler first stepped aside.
thread_local bool has_worked_long = false;              // In its latest step aside.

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

  const Clock::time_point start = Clock::now();
  if (!left_at) left_at = start;
  {
    const std::scoped_lock rota(rota_);
    --serving_;
    stepped_aside_at_ = std::max(stepped_aside_at_, *left_at);
    if (!std::exchange(has_stepped_aside_, true)) stirred_.notify_one();
  }
  has_lock = false;
  lock_.unlock();

  const absl::Cleanup come_back = [this, start] {
    has_worked_long = Clock::now() - start >= kLongWork;
    lock_.lock();
    has_lock = true;
    const std::scoped_lock rota(rota_);
    ++serving_;
  };
  work();
}

bool Loop::MayWorkOn() {
  const std::scoped_lock rota(rota_);
  return has_worked_long && serving_ > 1 && !is_stopped_;
}

// The first thread that is free, so that few have their caches and buffers in use.
void Loop::Relieve() {
  auto thread = std::ranges::find(threads_, false, &Thread::is_on_duty);
  if (thread == threads_.end()) {
    if (threads_.size() == kCores + kSpareThreads) return;
    thread = threads_.emplace(threads_.end());
    try {
      thread->end = std::async(std::launch::async, &Loop::Serve, this, std::ref(*thread));
    } catch (const std::system_error&) {
      threads_.pop_back();
      if (threads_.empty()) throw;
      return;  // The others go on.
    }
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
    left_at.reset();
    io_.run_one();
  } while (AwaitDuty(thread));
}

// This thread only watches. It glances at the others while they keep stepping aside, and else
// sleeps.
void Loop::Run() {
  const auto work = boost::asio::make_work_guard(io_);
  std::unique_lock rota(rota_);
  Relieve();
  while (!is_stopped_) {
    stirred_.wait(rota, [this] { return has_stepped_aside_ || is_stopped_; });
    has_stepped_aside_ = false;

    const Clock::time_point due = stepped_aside_at_ + kGlance;
    rota.unlock();
    std::this_thread::sleep_until(due);
    rota.lock();
    if (serving_ == 0 && Clock::now() - stepped_aside_at_ >= kLongWork) Relieve();
  }
  rota.unlock();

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
