#include "daemon/transport/http/chart_cache.h"

namespace efda::daemon::http {
namespace {

using Clock = RateLimiter::Clock;

constexpr std::size_t kEntries = 8;
constexpr charts::ChartLimits kChartLimits{.features = 1024, .curves = 32'768};

// A small model is drawn while its client waits.
constexpr std::chrono::milliseconds kDrawingPatience(200);
constexpr std::chrono::seconds kShortestLife(1);

charts::ModelCharts ChartsOrAbsence(charts::ModelCopy model_copy) {
  try {
    return charts::ChartsOf(std::move(model_copy), kChartLimits);
  } catch (const std::exception& error) {
    return {.absence = fmt::format("This model could not be drawn: {}", error.what())};
  }
}

}  // namespace

const ChartCache::Entry* ChartCache::Find(const std::string& model) const {
  const auto entry = std::ranges::find(entries_, model, &Entry::model);
  return entry == entries_.end() ? nullptr : &*entry;
}

void ChartCache::Start(const std::string& model, const Edition& known) {
  auto [edition,
        model_copy] = reader_.Read(model, [known](const Model& own, const HostedModel* hosted) {
    const auto& [origin, version] = own.statistics().name();
    std::pair<Edition, std::optional<charts::ModelCopy>> result;
    result.first = {origin,
                    version,
                    own.classifier().learned(),
                    own.schema().shape(),
                    own.schema().classes().texts(),
                    own.spec().settings};
    if (result.first == known) return result;

    charts::SampledEvents sampled = hosted != nullptr ? hosted->Sample() : charts::SampledEvents();
    result.second.emplace(own, charts::SampledOrRemembered(own, std::move(sampled)));
    return result;
  });
  if (!model_copy) return;

  const auto compute = [](Entry entry, charts::ModelCopy copy) {
    entry.drawn = ChartsOrAbsence(std::move(copy));
    entry.end = Clock::now();
    return entry;
  };
  unfinished_ = std::async(std::launch::async, compute,
                           Entry{.model = model, .edition = edition, .start = Clock::now()},
                           std::move(*model_copy));
  Collect(kDrawingPatience);
}

void ChartCache::Collect(std::chrono::milliseconds patience) {
  if (!unfinished_.valid() || unfinished_.wait_for(patience) != std::future_status::ready) return;

  Entry entry = unfinished_.get();
  limiter_.Spend(entry.start, entry.end);
  entries_.remove_if([&](const Entry& old) { return old.model == entry.model; });
  entries_.push_front(std::move(entry));
  if (entries_.size() > kEntries) entries_.pop_back();
}

// A model that has no charts may draw on the allowance, and one that has must wait its turn.
const charts::ModelCharts* ChartCache::ChartsOf(const std::string& model) {
  Collect({});
  const Entry* old = Find(model);
  const Clock::time_point due =
      old == nullptr ? limiter_.ready() : std::max(limiter_.repaid(), old->end + kShortestLife);
  if (!unfinished_.valid() && Clock::now() >= due) {
    Start(model, old == nullptr ? Edition() : old->edition);
  }

  const Entry* latest = Find(model);
  return latest == nullptr ? nullptr : &latest->drawn;
}

}  // namespace efda::daemon::http
