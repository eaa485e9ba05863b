#include "daemon/transport/http/model_reader.h"

#include <future>
#include <thread>

namespace efda::daemon::http {
namespace {

using Clock = RateLimiter::Clock;

constexpr std::chrono::seconds kPatience(20);
constexpr std::chrono::milliseconds kGlance(20);

}  // namespace

void ModelReader::Run(const std::string& name, Host::Job job) {
  while (!is_cancelled_ && Clock::now() < limiter_.ready()) std::this_thread::sleep_for(kGlance);

  using Span = std::pair<Clock::time_point, Clock::time_point>;
  const auto timed =
      std::make_shared<std::packaged_task<Span(Host&)>>([job = std::move(job)](Host& host) {
        const Clock::time_point start = Clock::now();
        job(host);
        return Span(start, Clock::now());
      });
  std::future<Span> span = timed->get_future();
  Host::Visit(service_, name, Host::Loads::kModel, [timed](Host& host) { (*timed)(host); });

  const Clock::time_point deadline = Clock::now() + kPatience;
  while (is_cancelled_ || span.wait_for(kGlance) != std::future_status::ready) {
    if (is_cancelled_ || Clock::now() > deadline) {
      throw Error(Cause::kUnavailable, "the daemon is too busy to answer, or is stopping");
    }
  }
  const auto [start, end] = span.get();
  limiter_.Spend(start, end);
}

}  // namespace efda::daemon::http
