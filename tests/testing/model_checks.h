// Driving a model as its users do, and comparing what comes out. Every posterior that passes
// through here is checked to be finite and to sum to 1.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "engine/model.h"
#include "testing/kinds.h"
#include "testing/samples.h"

namespace efda::test {

struct Posterior {
  std::size_t row = 0;
  std::map<std::string, double> of;  // By class.
  std::uint64_t learned = 0;

  [[nodiscard]] std::string Top() const;
};

using Posteriors = std::vector<Posterior>;

Sink Collect(Posteriors& posteriors);

// Each of these expects that no row is refused.
Posteriors Stream(Model& model, const Batch& batch, Time now = {});
Posteriors Predict(Model& model, const Batch& batch);
Model Trained(const Spec& spec, const Batch& batch);
Posteriors PredictAfter(const Spec& spec, const Batch& training, const Batch& batch);

// Scores and learns.
std::vector<Refusal> Refusals(Model& model, const Batch& batch);

// Between two probabilities of the same row and class. Infinite if the rows or classes differ.
double LargestDifference(const Posteriors& left, const Posteriors& right);

double Accuracy(const Posteriors& posteriors, const Batch& batch);
double Confidence(const Posteriors& posteriors);

// Over the rows whose class was known.
double LogLoss(const Posteriors& posteriors, const Batch& batch);

// The same names in the same order, and statistics within `tolerance` x (1 + their size).
testing::AssertionResult SameState(const Model& left, const Model& right, double tolerance = 0);

// For a suite with one of kKinds as its parameter.
class KindTest : public testing::TestWithParam<const char*> {
 public:
  static std::string Name(const testing::TestParamInfo<const char*>& info) { return info.param; }

 protected:
  static bool Is(std::string_view kind) { return kind == GetParam(); }
  static bool IsOnline() { return FindKind(GetParam()).make_online != nullptr; }
  static bool IsOrderFree() { return std::ranges::any_of(kOrderFreeKinds, Is); }

  static Spec With(Settings settings = {}) {
    return {.kind = GetParam(), .settings = std::move(settings)};
  }
  static Spec Declaring(std::vector<Spec::Declaration> features) {
    return {.kind = GetParam(), .features = std::move(features)};
  }
};

}  // namespace efda::test
