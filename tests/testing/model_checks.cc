#include "testing/model_checks.h"

#include <cmath>

namespace efda::test {
namespace {

bool AreClose(const Matrix& left, const Matrix& right, double tolerance) {
  const auto is_close = [tolerance](double a, double b) {
    return std::abs(a - b) <= tolerance * (1 + std::abs(a));
  };
  return left.rows() == right.rows() && std::ranges::equal(left.values(), right.values(), is_close);
}

}  // namespace

std::string Posterior::Top() const {
  return std::ranges::max_element(of, {}, [](const auto& entry) { return entry.second; })->first;
}

Sink Collect(Posteriors& posteriors) {
  return [&posteriors](const Scored& scored) {
    ASSERT_EQ(scored.probabilities.rows, scored.rows.size());
    ASSERT_EQ(scored.probabilities.columns, scored.classes.size());

    for (std::size_t i = 0; i < scored.rows.size(); ++i) {
      Posterior posterior{.row = scored.rows[i], .learned = scored.learned};
      double total = 0;
      for (std::size_t k = 0; k < scored.classes.size(); ++k) {
        total += std::abs(posterior.of[scored.classes[k]] = scored.probabilities[i][k]);
      }
      EXPECT_NEAR(total, scored.classes.empty() ? 0 : 1, 1e-5) << "row " << posterior.row;
      posteriors.push_back(std::move(posterior));
    }
  };
}

Posteriors Stream(Model& model, const Batch& batch, Time now) {
  Posteriors posteriors;
  for (const Refusal& refusal : model.Apply(batch, now, Collect(posteriors)).refusals) {
    ADD_FAILURE() << refusal.message;
  }
  EXPECT_EQ(posteriors.size(), batch.rows);
  return posteriors;
}

Posteriors Predict(Model& model, const Batch& batch) {
  Posteriors posteriors;
  for (const Refusal& refusal : model.Predict(batch, Collect(posteriors)).refusals) {
    ADD_FAILURE() << refusal.message;
  }
  EXPECT_EQ(posteriors.size(), batch.rows);
  return posteriors;
}

Model Trained(const Spec& spec, const Batch& batch) {
  Model model(spec);
  for (const Refusal& refusal : model.Apply(batch, {}, nullptr).refusals) {
    ADD_FAILURE() << refusal.message;
  }
  return model;
}

Posteriors PredictAfter(const Spec& spec, const Batch& training, const Batch& batch) {
  Model model = Trained(spec, training);
  return Predict(model, batch);
}

std::vector<Refusal> Refusals(Model& model, const Batch& batch) {
  Posteriors posteriors;
  Applied applied = model.Apply(batch, {}, Collect(posteriors));
  EXPECT_EQ(posteriors.size() + applied.refusals.size(), batch.rows);
  return std::move(applied.refusals);
}

double LargestDifference(const Posteriors& left, const Posteriors& right) {
  if (left.size() != right.size()) return HUGE_VAL;

  double largest = 0;
  for (std::size_t row = 0; row < left.size(); ++row) {
    if (left[row].of.size() != right[row].of.size()) return HUGE_VAL;
    for (const auto& [name, probability] : left[row].of) {
      if (!right[row].of.contains(name)) return HUGE_VAL;
      largest = std::max(largest, std::abs(probability - right[row].of.at(name)));
    }
  }
  return largest;
}

double Accuracy(const Posteriors& posteriors, const Batch& batch) {
  const auto right = std::ranges::count_if(posteriors, [&batch](const Posterior& posterior) {
    return posterior.Top() == batch.labels[posterior.row];
  });
  return static_cast<double>(right) / static_cast<double>(posteriors.size());
}

double Confidence(const Posteriors& posteriors) {
  double total = 0;
  for (const Posterior& posterior : posteriors) total += posterior.of.at(posterior.Top());
  return total / static_cast<double>(posteriors.size());
}

double LogLoss(const Posteriors& posteriors, const Batch& batch) {
  double total = 0;
  double rows = 0;
  for (const Posterior& posterior : posteriors) {
    const auto truth = posterior.of.find(std::string(batch.labels[posterior.row]));
    if (truth == posterior.of.end()) continue;
    total -= std::log(truth->second);
    ++rows;
  }
  return total / rows;
}

testing::AssertionResult SameState(const Model& left, const Model& right, double tolerance) {
  const ModelState a = left.Save();
  const ModelState b = right.Save();
  if (a.spec != b.spec || a.later_features != b.later_features || a.levels != b.levels ||
      a.classes != b.classes || a.closed != b.closed ||
      a.dropped_categories != b.dropped_categories ||
      a.statistics.all().size() != b.statistics.all().size()) {
    return testing::AssertionFailure() << "the specifications, schemas or arrays' names differ";
  }

  for (const auto& [name, matrix] : a.statistics.all()) {
    if (!b.statistics.Has(name) || !AreClose(matrix, b.statistics.all().at(name), tolerance)) {
      return testing::AssertionFailure() << "the statistics " << name << " differ";
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace efda::test
