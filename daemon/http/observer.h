// What the daemon keeps only to be watched: its activity, and a sample for each model. It lives on
// the loop.
#pragma once

#include <map>
#include <string>

#include "charts/activity.h"
#include "charts/sample.h"
#include "efda/v1/control.pb.h"
#include "engine/engine.h"

namespace efda::daemon::http {

class Observer {
 public:
  explicit Observer(const Engine& engine) : engine_(engine) {}

  void NoteBatch(std::string_view model, const Batch& batch, const Applied& applied,
                 charts::Duration taken);
  void EverySecond(const v1::Status& status);

  [[nodiscard]] const charts::Activity& activity() const { return activity_; }
  [[nodiscard]] Batch SampleOf(std::string_view model) const;

 private:
  struct Entry {
    std::string origin;  // Tells a model from an earlier one of its name.
    charts::Sample sample;
  };

  [[nodiscard]] std::size_t BytesForEach() const;

  const Engine& engine_;
  charts::Activity activity_;
  std::map<std::string, Entry, std::less<>> samples_;
};

charts::Activity::Counts TotalsOf(const v1::Counters& counters);

}  // namespace efda::daemon::http
