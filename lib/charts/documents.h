// The JSON that the page draws. Each document is small, however large the model.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "charts/activity.h"
#include "charts/model_charts.h"
#include "efda/v1/control.pb.h"

namespace efda::charts {

// A daemon, or one run of efda evaluate.
struct Overview {
  static constexpr std::size_t kRefusals = 30;

  struct Entry {
    std::string name;
    std::string kind;
    std::string shadow_of;
  };

  std::string title;
  double unix_seconds = 0;
  v1::Status status;  // Of a daemon, without its models.
  Activity::Counts totals;
  Activity activity;
  std::vector<Entry> models;
  bool has_more_models = false;  // With the same prefix, after those.

  // Oldest first. In a report, a refusal's origin is a file and a line.
  google::protobuf::RepeatedPtrField<v1::Refusal> refusals;
};

// How well a model does.
struct Standing {
  // The scorecard is the model's own, or that of its test rows.
  Standing(std::string_view name, const Model& model, const Scorecard& scorecard);

  v1::ModelSummary summary;
  v1::Quality quality;
  std::size_t features;
  bool is_regression;
  std::uint64_t served;  // The events that its alarms count.
  std::vector<v1::Snapshot> snapshots;
};

std::string OverviewDocument(const Overview& overview);

// One model, then those to compare it with.
std::string ModelDocument(std::span<const Standing> standings);

std::string ScatterDocument(const ModelCharts& charts);

// With the curves and terms of the classes at these places. It ignores a place that has none.
std::string FeaturesDocument(const ModelCharts& charts, const Indices& places);

}  // namespace efda::charts
