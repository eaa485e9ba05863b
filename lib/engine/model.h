// One named model: it scores each event, then learns it if it has a label.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/allowance.h"
#include "engine/reporter.h"
#include "engine/schedule.h"
#include "engine/spec.h"
#include "feature/encoder.h"
#include "learn/kinds.h"

namespace efda {

// What became of a batch's rows.
struct Applied {
  std::size_t learned = 0;
  std::vector<Refusal> refusals;  // In order of row.
};

// All that a model is, as a value.
struct ModelState {
  Spec spec;                                      // As created.
  std::vector<Spec::Declaration> later_features;  // Those that came from events.
  std::vector<std::vector<std::string>> levels;   // For each categorical feature.
  std::vector<std::string> classes;
  bool closed = false;
  std::uint64_t dropped_categories = 0;
  Arrays statistics;
};

class Model {
 public:
  // Both throw if the argument makes no sense.
  explicit Model(const Spec& spec);
  explicit Model(ModelState state);

  // Scores and learns a batch that has passed Check(). Without a sink it only learns. Throws,
  // having changed nothing, if the batch's columns cannot be matched to the features.
  Applied Apply(const Batch& batch, Time now, const Sink& sink);

  // Scores a batch with all that was learned so far, and ignores its labels.
  Applied Predict(const Batch& batch, const Sink& sink, const Query& query = {});

  // Changes settings of the policy, or with an empty value takes them back. Throws, having changed
  // nothing, for any other.
  void Set(const Settings& changes);

  // In force for each class so far.
  [[nodiscard]] std::vector<double> Priors() const {
    return policy_.Priors(schema_.classes(), classifier_.Priors());
  }

  [[nodiscard]] std::set<std::string> UnknownClasses() const {
    return policy_.UnknownClasses(schema_.classes());
  }

  // The settings that a kind has.
  static std::vector<std::string> KeysOf(std::string_view kind);

  [[nodiscard]] ModelState Save() const;

  // As created, with the kind and every setting spelt out.
  [[nodiscard]] const Spec& spec() const { return spec_; }
  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] const Classifier& classifier() const { return classifier_; }
  [[nodiscard]] Cost cost() const { return classifier_.CostAt(schema_.shape()); }

 private:
  void Build(const Spec& spec, Options& options);
  void CheckPolicy(const Policy& policy) const;

  // The settings after these changes to the policy, and that policy.
  [[nodiscard]] std::pair<Settings, Policy> Changed(const Settings& changes) const;

  [[nodiscard]] bool Fits(const Shape& shape) const;
  [[nodiscard]] Cost CostSoFar() const;
  [[nodiscard]] bool IsExact() const { return exact_ && covered_ == classifier_.learned(); }

  struct RunEnd {
    std::size_t row;
    bool refresh_is_due;
  };
  RunEnd FindRunEnd(const Tile& tile, std::size_t first, bool stops_at_unlabelled);
  void ApplyTile(const Tile& tile, const Sink& sink);
  void Refresh(Effort effort);
  void Score(const Tile& tile, const Sink& sink);
  void ScorePlainly(const Rows& rows, Scored scored, const Sink& sink) const;
  [[nodiscard]] Scored Heading(std::span<const std::size_t> sources) const;

  Spec spec_;
  Schema schema_;
  Classifier classifier_;
  bool refreshes_always_ = false;
  Policy policy_;
  std::uint64_t draws_ = 0;

  Predictor predictor_;
  Reporter reporter_;
  std::uint64_t covered_ = 0;  // The labelled events behind `predictor_`.
  bool exact_ = true;          // It was fitted with Effort::kExact.
  bool due_ = false;           // It is to be refreshed before its next use.
  Schedule schedule_;
  Allowance allowance_;
};

}  // namespace efda
