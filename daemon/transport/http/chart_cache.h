// The portraits of the models that were last looked at. One at a time is painted anew, on a thread
// of its own, if its model has changed and painting has had under a tenth of the time.
#pragma once

#include <future>
#include <list>
#include <string>

#include "charts/portrait.h"
#include "daemon/transport/http/model_reader.h"

namespace efda::daemon::http {

class ChartCache {
 public:
  explicit ChartCache(ModelReader& reader) : reader_(reader) {}

  // The latest; null while there is none. Valid until the next call. Throws as a visit does.
  const charts::Portrait* PortraitOf(const std::string& model);

 private:
  // Differs if a portrait would.
  struct Edition {
    std::string origin;
    std::uint64_t version = 0;
    std::uint64_t learned = 0;
    Shape shape;
    Settings settings;

    bool operator==(const Edition&) const = default;
  };

  struct Painting {
    std::string model;
    Edition edition;
    charts::Portrait portrait;
    RateLimiter::Clock::time_point start;
    RateLimiter::Clock::time_point end;
  };

  [[nodiscard]] const Painting* Find(const std::string& model) const;
  void Start(const std::string& model, const Edition& painted);
  void Collect(std::chrono::milliseconds patience);

  ModelReader& reader_;
  RateLimiter limiter_{10, std::chrono::seconds(5)};
  std::list<Painting> paintings_;  // The newest first.
  std::future<Painting> unfinished_;
};

}  // namespace efda::daemon::http
