#include "daemon/http/visits.h"

#include <future>
#include <thread>

namespace efda::daemon::http {
namespace {

using Clock = Ration::Clock;

constexpr std::chrono::seconds kPatience(20);
constexpr std::chrono::milliseconds kGlance(20);

}  // namespace

void Visits::Run(const std::string& model, std::function<void()> task) {
  while (!is_cancelled_ && Clock::now() < ration_.ready()) std::this_thread::sleep_for(kGlance);

  using Span = std::pair<Clock::time_point, Clock::time_point>;
  const auto timed = std::make_shared<std::packaged_task<Span()>>([task = std::move(task)] {
    const Clock::time_point start = Clock::now();
    task();
    return Span(start, Clock::now());
  });
  std::future<Span> span = timed->get_future();
  host_.post(model, [timed] { (*timed)(); });

  const Clock::time_point deadline = Clock::now() + kPatience;
  while (is_cancelled_ || span.wait_for(kGlance) != std::future_status::ready) {
    if (is_cancelled_ || Clock::now() > deadline) {
      throw Error(Cause::kUnavailable, "the daemon is too busy to answer, or is stopping");
    }
  }
  const auto [start, end] = span.get();
  ration_.Spend(start, end);
}

}  // namespace efda::daemon::http
