// The charts of the models that were last looked at. One at a time is computed anew, on a thread
// of its own, if its model has changed and that has had under a tenth of the time.
#pragma once

#include <future>
#include <list>
#include <string>

#include "charts/model_charts.h"
#include "daemon/transport/http/model_reader.h"

namespace efda::daemon::http {

class ChartCache {
 public:
  explicit ChartCache(ModelReader& reader) : reader_(reader) {}

  // The latest; null while there is none. Valid until the next call. Throws as a visit does.
  const charts::ModelCharts* ChartsOf(const std::string& model);

 private:
  // Differs if the charts would.
  struct Edition {
    std::string origin;
    std::uint64_t version = 0;
    std::uint64_t learned = 0;
    Shape shape;
    std::vector<std::string> classes;
    Settings settings;

    bool operator==(const Edition&) const = default;
  };

  struct Entry {
    std::string model;
    Edition edition;
    charts::ModelCharts drawn;
    RateLimiter::Clock::time_point start;
    RateLimiter::Clock::time_point end;
  };

  [[nodiscard]] const Entry* Find(const std::string& model) const;
  void Start(const std::string& model, const Edition& known);
  void Collect(std::chrono::milliseconds patience);

  ModelReader& reader_;
  RateLimiter limiter_{10, std::chrono::seconds(5)};
  std::list<Entry> entries_;  // The newest first.
  std::future<Entry> unfinished_;
};

}  // namespace efda::daemon::http
