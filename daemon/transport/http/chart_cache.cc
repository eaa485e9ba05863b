#include "daemon/transport/http/chart_cache.h"

namespace efda::daemon::http {
namespace {

using Clock = RateLimiter::Clock;

constexpr std::size_t kPaintings = 8;
constexpr std::size_t kFeatures = 1024;

// A small model is painted while its client waits.
constexpr std::chrono::milliseconds kDrawingPatience(200);
constexpr std::chrono::seconds kShortestLife(1);

charts::Portrait PaintOrExplain(charts::Sitting sitting) {
  try {
    return charts::Paint(std::move(sitting), kFeatures);
  } catch (const std::exception& error) {
    return {.absence = fmt::format("This model could not be drawn: {}", error.what())};
  }
}

}  // namespace

const ChartCache::Painting* ChartCache::Find(const std::string& model) const {
  const auto painting = std::ranges::find(paintings_, model, &Painting::model);
  return painting == paintings_.end() ? nullptr : &*painting;
}

void ChartCache::Start(const std::string& model, const Edition& painted) {
  auto [edition, sitting] = reader_.Read(model, [painted](const Model& sitter, const auto& sample) {
    const auto& [origin, version] = sitter.statistics().name();
    std::pair<Edition, std::optional<charts::Sitting>> result;
    result.first = {origin, version, sitter.classifier().learned(), sitter.schema().shape(),
                    sitter.spec().settings};
    if (result.first != painted) result.second.emplace(sitter, sample());
    return result;
  });
  if (!sitting) return;

  const auto paint = [](Painting painting, charts::Sitting copy) {
    painting.portrait = PaintOrExplain(std::move(copy));
    painting.end = Clock::now();
    return painting;
  };
  unfinished_ = std::async(std::launch::async, paint,
                           Painting{.model = model, .edition = edition, .start = Clock::now()},
                           std::move(*sitting));
  Collect(kDrawingPatience);
}

void ChartCache::Collect(std::chrono::milliseconds patience) {
  if (!unfinished_.valid() || unfinished_.wait_for(patience) != std::future_status::ready) return;

  Painting painting = unfinished_.get();
  limiter_.Spend(painting.start, painting.end);
  paintings_.remove_if([&](const Painting& old) { return old.model == painting.model; });
  paintings_.push_front(std::move(painting));
  if (paintings_.size() > kPaintings) paintings_.pop_back();
}

// A model that has no portrait may draw on the allowance, and one that has must wait its turn.
const charts::Portrait* ChartCache::PortraitOf(const std::string& model) {
  Collect({});
  const Painting* old = Find(model);
  const Clock::time_point due =
      old == nullptr ? limiter_.ready() : std::max(limiter_.repaid(), old->end + kShortestLife);
  if (!unfinished_.valid() && Clock::now() >= due) {
    Start(model, old == nullptr ? Edition() : old->edition);
  }

  const Painting* latest = Find(model);
  return latest == nullptr ? nullptr : &latest->portrait;
}

}  // namespace efda::daemon::http
