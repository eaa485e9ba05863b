// Says why rows got their scores, and how far to trust them.
#pragma once

#include <vector>

#include "engine/scored.h"
#include "engine/subject.h"

namespace efda {

class Explainer {
 public:
  // All must outlive this.
  Explainer(const Subject& subject, const Predictor& predictor, const Rows& rows,
            const Matrix& scores);

  // Each row's novelty score, and whether it has low support.
  [[nodiscard]] Extra Novelty() const;

  // Adds "explanation": the two most probable classes, their log-odds, the prior's part of it and a
  // 95% interval; and "contributions", which are the rest. Returns each row's largest terms.
  std::vector<std::vector<Term>> Explain(const Policy& policy, std::span<const double> log_priors,
                                         std::vector<Extra>& extras) const;

 private:
  [[nodiscard]] Contest ContestOf(std::size_t row) const;
  [[nodiscard]] bool HasLowSupport(std::size_t row, std::size_t k) const;

  [[nodiscard]] std::vector<Term> TermsOf(Tokens tokens, const Evidence& evidence) const;

  const Subject& subject_;
  const Predictor& predictor_;
  const Rows& rows_;
  const Matrix& scores_;
};

}  // namespace efda
