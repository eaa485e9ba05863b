// The seeded stream that every system is measured on, and what a measurement gives.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "engine/spec.h"
#include "feature/batch.h"
#include "numeric/matrix.h"

namespace efda::bench {

using Clock = std::chrono::steady_clock;
using Json = nlohmann::json;

struct Options {
  std::string endpoint;
  std::string kind = "lda";
  std::size_t features = 32;
  std::size_t classes = 10;
  std::size_t block = 1024;
  double seconds = 2;
  std::uint64_t events = 0;  // If given, this many in place of `seconds`.
  bool probe = false;        // Also times control queries.
};

// Classes that overlap, so that log loss means something. The features are normal, or for the kind
// efda of six declared families in turn. The rows are sent over and over; only the first time
// counts towards the log loss.
class Workload {
 public:
  explicit Workload(const Options& options);

  [[nodiscard]] std::size_t rows() const { return labels_.size(); }
  [[nodiscard]] std::size_t label(std::size_t row) const { return labels_[row]; }
  [[nodiscard]] std::span<const float> values(std::size_t row) const { return values_[row]; }
  [[nodiscard]] const Spec& spec() const { return spec_; }

  // Class k is named k + 1, as Vowpal Wabbit wants it.
  [[nodiscard]] std::vector<Batch> Batches(std::size_t block) const;

 private:
  Spec spec_;
  Grid<float> values_;
  std::vector<std::size_t> labels_;
};

// The mean log loss of the first 256, 512, 1024, ... events. An event of a class that no earlier
// one had is left out.
class LossCurve {
 public:
  explicit LossCurve(const Workload& workload) : workload_(workload) {}

  [[nodiscard]] bool wants_more() const { return events_ < workload_.rows(); }
  [[nodiscard]] std::size_t next_label() const { return workload_.label(events_); }
  void Add(double probability_of_label);

  [[nodiscard]] const Json& points() const { return points_; }

 private:
  const Workload& workload_;
  std::vector<bool> seen_;
  std::size_t events_ = 0;
  double counted_ = 0;
  double loss_ = 0;
  Json points_ = Json::object();
};

double SecondsSince(Clock::time_point start);

// The median and the 99th percentile, in microseconds.
Json Percentiles(std::vector<double> seconds);

// Times `round_trip(row)` again and again, after a warm-up.
Json TimeRoundTrips(const Options& options, const std::function<void(std::size_t)>& round_trip);

// The measurements.
Json Feed(const Options& options);
Json Acknowledged(const Options& options);
Json LateOnFeed(const Options& options);
Json LateAcknowledged(const Options& options);
Json Pending(const Options& options);
Json RoundTrip(const Options& options);
Json FillTopic(const Options& options);
Json Echo(const Options& options);
Json Wabbit(const Options& options);
Json WabbitRoundTrip(const Options& options);

// Writes `options.events` rows to standard output.
void WriteCsv(const Options& options);
void WriteWabbitText(const Options& options);

}  // namespace efda::bench
