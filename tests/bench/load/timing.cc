#include "bench/load/timing.h"

#include <sys/prctl.h>

#include <algorithm>
#include <random>
#include <thread>

namespace efda::bench {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::size_t kEventsBetweenPolls = 256;

double SecondsSince(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

Clock::time_point After(Clock::time_point start, double seconds) {
  return start + round<Clock::duration>(Seconds(seconds));
}

// In seconds from the start. There is at least one.
std::vector<double> Arrivals(double seconds, double per_second) {
  std::mt19937_64 random(1);
  std::exponential_distribution gap(per_second);
  std::vector<double> times;
  for (double time = 0; time < seconds; time += gap(random)) times.push_back(time);
  return times;
}

void SendWhenDue(Interface& interface, Clock::time_point start, std::span<const double> due) {
  prctl(PR_SET_TIMERSLACK, 1);  // Otherwise a sleep lasts 50 µs longer.
  while (!due.empty()) {
    std::this_thread::sleep_until(After(start, due[0]));
    const std::size_t blocks = std::ranges::upper_bound(due, SecondsSince(start)) - due.begin();
    interface.Send(blocks);
    due = due.subspan(blocks);
  }
}

}  // namespace

std::uint64_t Interface::Flood(const Setup& setup, std::uint64_t blocks,
                               Clock::time_point deadline) {
  const std::uint64_t step = std::max<std::size_t>(kEventsBetweenPolls / setup.block, 1);
  std::uint64_t sent = 0;
  while (sent < blocks && Clock::now() < deadline) {
    const std::uint64_t count = std::min(step, blocks - sent);
    Send(count);
    sent += count;
    Poll();
  }
  Flush();
  return sent;
}

Timing::Flooded Timing::Flood(std::uint64_t events, double seconds) {
  const Clock::time_point start = Clock::now();
  const std::uint64_t blocks =
      interface_.Flood(setup_, events / setup_.block, After(start, seconds));
  sent_ += blocks * setup_.block;
  return {blocks * setup_.block, SecondsSince(start)};
}

std::vector<double> Timing::TakeTurns(double seconds, double pause) {
  std::vector<double> latencies;
  for (const Clock::time_point start = Clock::now(); SecondsSince(start) < seconds;) {
    const Clock::time_point sent = Clock::now();
    interface_.Send(1);
    interface_.Await(sent_ += setup_.block);
    latencies.push_back(SecondsSince(sent));
    std::this_thread::sleep_for(Seconds(pause));
  }
  return latencies;
}

std::vector<double> Timing::Pace(double seconds, double events_per_second) {
  const std::vector<double> due =
      Arrivals(seconds, events_per_second / static_cast<double>(setup_.block));
  std::vector<double> latencies(due.size());

  const Clock::time_point start = After(Clock::now(), 1e-3);  // By then the sender is up.
  const std::jthread sender([&] { SendWhenDue(interface_, start, due); });
  for (std::size_t block = 0; block < due.size(); ++block) {
    interface_.Await(sent_ += setup_.block);
    latencies[block] = SecondsSince(start) - due[block];
  }
  return latencies;
}

}  // namespace efda::bench
