// The JSON that the page draws. Each document is small, however large the model.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "charts/activity.h"
#include "charts/portrait.h"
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
  double seconds = 0;  // Since the start.
  std::string storage_error;
  Activity::Counts totals;
  Activity activity;
  std::vector<Entry> models;
  std::size_t model_count = 0;  // If those are only some.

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
};

std::string OverviewDocument(const Overview& overview);

// One model, then those to compare it with.
std::string ModelDocument(std::span<const Standing> standings);

std::string ScatterDocument(const Portrait& portrait);

// There is always a page 0. A page past the last is the last.
std::size_t FeaturePages(const Portrait& portrait);
std::string FeaturesDocument(const Portrait& portrait, std::size_t page);

}  // namespace efda::charts
