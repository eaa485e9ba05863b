#include "daemon/http/observer.h"

namespace efda::daemon::http {
namespace {

constexpr std::size_t kAllSampleBytes = 64 * limits::kMebibyte;

// So that a busy model's sample is of about the last half minute.
constexpr double kAgeingInASecond = 0.95;

}  // namespace

charts::Activity::Counts TotalsOf(const v1::Counters& counters) {
  std::uint64_t refused = 0;
  for (const auto& entry : counters.refused()) refused += entry.second;
  return {static_cast<double>(counters.received()), static_cast<double>(counters.learned()),
          static_cast<double>(refused)};
}

std::size_t Observer::BytesForEach() const { return kAllSampleBytes / (samples_.size() + 1); }

void Observer::NoteBatch(std::string_view model, const Batch& batch, const Applied& applied,
                         charts::Duration taken) {
  activity_.AddBatch(taken);
  if (applied.learned == 0) return;

  const Model& learner = engine_.Get(model);
  const std::string& origin = learner.statistics().name().origin;
  const bool was_empty = learner.classifier().learned() == applied.learned;
  auto entry = samples_.find(model);
  if (entry == samples_.end() || entry->second.origin != origin || was_empty) {
    entry = samples_.insert_or_assign(std::string(model), Entry{origin}).first;
    entry->second.sample.Limit(BytesForEach());
  }
  entry->second.sample.Add(learner, batch);
}

void Observer::EverySecond(const v1::Status& status) {
  activity_.EndInterval(charts::Duration(status.uptime_seconds()), TotalsOf(status.counters()));

  std::erase_if(samples_,
                [&](const auto& entry) { return !engine_.models().contains(entry.first); });
  for (auto& [name, entry] : samples_) {
    entry.sample.Limit(BytesForEach());
    entry.sample.Age(kAgeingInASecond);
  }
}

Batch Observer::SampleOf(std::string_view model) const {
  const auto entry = samples_.find(model);
  const bool is_current = entry != samples_.end() &&
                          entry->second.origin == engine_.Get(model).statistics().name().origin;
  return is_current ? entry->second.sample.ToBatch() : Batch();
}

}  // namespace efda::daemon::http
