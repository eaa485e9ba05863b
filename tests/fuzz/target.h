// What each fuzz target defines, and what they share. A target may throw and catch efda::Error; any
// other exception, a hang or a broken promise is a finding.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "engine/model.h"
#include "testing/kinds.h"
#include "testing/raw_events.h"
#include "testing/samples.h"
#include "wire/parse.h"
#include "wire/stored.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace efda::test {

// Valid inputs to start from.
std::vector<std::string> Seeds();

inline void Require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

inline void CheckPosteriors(const Scored& scored) {
  for (std::size_t row = 0; row < scored.rows.size() && !scored.classes.empty(); ++row) {
    double total = 0;
    for (const float probability : scored.probabilities[row]) total += std::abs(probability);
    Require(std::abs(total - 1) < 1e-4, "a posterior is finite and sums to 1");
  }
}

// As after a restart.
inline Model Reloaded(const Model& model) {
  ModelState state = wire::DecodeState(wire::EncodeState({"", model.Save()})).state;
  state.statistics.Trust();
  state.monitor.Trust();
  return Model(std::move(state), model.log().Contents());
}

struct Example {
  Spec spec;
  Batch batch;
};

// Each kind with each estimate, and with families where it takes them.
inline std::vector<Example> Examples() {
  Batch positive = BatchOf({{1, 2, 0, 3, 1}, {2, 0, 1, 1, 4}, {4, 1, 1, 2, 2}, {3, 5, 0, 1, 3}},
                           {"a", "b", "a", "b"});
  const std::vector<Spec::Declaration> families{{"x0", "gamma"},
                                                {"x1", "poisson"},
                                                {"x2", "bernoulli"},
                                                {"x3", "weibull(shape=2)"},
                                                {"x4", "exponential"}};

  std::vector<Example> examples;
  for (const char* estimate : {"shrunk", "mle"}) {
    const Settings settings{{"estimate", estimate}};
    for (const char* kind : kKinds) examples.push_back({{kind, {}, settings}, MixedBatch(8)});
    for (const char* kind : kFamilyKinds)
      examples.push_back({{kind, families, settings}, positive});
  }
  for (const char* kind : {"auto", "efda", "glm"})
    examples.push_back({{kind}, RawEvents({}).Draw(8)});
  return examples;
}

}  // namespace efda::test
