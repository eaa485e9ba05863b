#include "bench/workload.h"

#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <random>

#include <fmt/format.h>

namespace efda::bench {
namespace {

constexpr auto kFamilies = std::to_array<const char*>(
    {"normal", "exponential", "gamma", "weibull(shape=3)", "poisson", "bernoulli"});

// `effect` is how far the class lies from the others, in about standard deviations.
double Draw(std::size_t family, double effect, std::mt19937_64& random) {
  switch (family) {
    case 0:
      return std::normal_distribution(effect)(random);
    case 1:
      return std::exponential_distribution(std::exp(-effect))(random);
    case 2:
      return std::gamma_distribution(4.0, std::exp(effect / 2))(random);
    case 3:
      return std::weibull_distribution(3.0, std::exp(effect / 3))(random);
    case 4:
      return std::poisson_distribution(4 * std::exp(effect / 2))(random);
    default:
      return std::bernoulli_distribution(1 / (1 + std::exp(-2 * effect)))(random) ? 1 : 0;
  }
}

}  // namespace

Workload::Workload(const Options& options)
    : spec_{.kind = options.kind}, values_(65'536, options.features) {
  const std::size_t families = options.kind == "efda" ? kFamilies.size() : 1;
  for (std::size_t j = 0; families > 1 && j < options.features; ++j) {
    spec_.features.push_back({fmt::format("x{}", j), kFamilies[j % families]});
  }

  // The more classes, the further apart they must be for the same accuracy.
  std::mt19937_64 random(1);
  const double spread = std::sqrt(2 * std::log(static_cast<double>(options.classes)) /
                                  static_cast<double>(options.features));
  Matrix effects(options.classes, options.features);
  for (double& effect : effects.values())
    effect = std::normal_distribution(0.0, 1.3 * spread)(random);

  for (std::size_t row = 0; row < values_.rows(); ++row) {
    const std::size_t k = labels_.emplace_back(random() % options.classes);
    for (std::size_t j = 0; j < options.features; ++j) {
      values_[row][j] = static_cast<float>(Draw(j % families, effects[k][j], random));
    }
  }
}

std::vector<Batch> Workload::Batches(std::size_t block) const {
  std::vector<Batch> batches;
  for (std::size_t first = 0; first < rows(); first += block) {
    Batch& batch = batches.emplace_back(Batch{.rows = std::min(block, rows() - first)});
    batch.numbers.Assign(std::span(values_[first].data(), batch.rows * values_.columns()));

    std::map<std::size_t, std::uint32_t> codes;
    for (std::size_t row = first; row < first + batch.rows; ++row) {
      const auto [entry, is_new] = codes.try_emplace(labels_[row], codes.size());
      if (is_new) batch.labels.values.push_back(fmt::to_string(labels_[row] + 1));
      batch.labels.codes.push_back(entry->second);
    }
  }
  return batches;
}

void LossCurve::Add(double probability_of_label) {
  const std::size_t k = next_label();
  seen_.resize(std::max(seen_.size(), k + 1));
  if (seen_[k]) {
    loss_ -= std::log(std::max(probability_of_label, 1e-15));
    ++counted_;
  }
  seen_[k] = true;

  if (++events_ >= 256 && std::has_single_bit(events_)) {
    points_[fmt::to_string(events_)] = loss_ / counted_;
  }
}

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Json Percentiles(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  return {{"p50_us", 1e6 * seconds[seconds.size() / 2]},
          {"p99_us", 1e6 * seconds[seconds.size() * 99 / 100]}};
}

Json TimeRoundTrips(const Options& options, const std::function<void(std::size_t)>& round_trip) {
  std::vector<double> seconds;
  const Clock::time_point start = Clock::now();
  for (std::size_t row = 0; SecondsSince(start) < 1.25 * options.seconds || seconds.empty();
       ++row) {
    const Clock::time_point sent = Clock::now();
    round_trip(row);
    if (SecondsSince(start) > 0.25 * options.seconds) seconds.push_back(SecondsSince(sent));
  }
  return Percentiles(std::move(seconds));
}

void WriteCsv(const Options& options) {
  const Workload workload(options);
  for (std::size_t j = 0; j < options.features; ++j) fmt::print("x{},", j);
  fmt::print("label\n");
  for (std::uint64_t event = 0; event < options.events; ++event) {
    const std::size_t row = event % workload.rows();
    fmt::print("{:.5g},{}\n", fmt::join(workload.values(row), ","), workload.label(row) + 1);
  }
}

}  // namespace efda::bench
