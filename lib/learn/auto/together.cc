#include "learn/auto/together.h"

namespace efda {
namespace {

using Scorers = std::vector<std::unique_ptr<Scorer>>;

class Sum final : public Scorer {
 public:
  explicit Sum(Scorers parts) : parts_(std::move(parts)) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    for (const std::unique_ptr<Scorer>& part : parts_) part->AddLogDensities(rows, scores);
  }

  bool Explain(const Rows& row, Contest contest, Evidence& evidence) const override {
    for (const std::unique_ptr<Scorer>& part : parts_) part->Explain(row, contest, evidence);
    return true;
  }

  void Locate(std::size_t k, std::span<double> numbers) const override {
    for (const std::unique_ptr<Scorer>& part : parts_) part->Locate(k, numbers);
  }

  [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const override {
    Deviance deviance;
    for (const std::unique_ptr<Scorer>& part : parts_) deviance += part->Deviate(row, k);
    return deviance;
  }

 private:
  Scorers parts_;
};

}  // namespace

std::unique_ptr<Scorer> FitTogether(const Learners& learners, Effort effort) {
  Scorers parts;
  for (const std::unique_ptr<Learner>& learner : learners) {
    if (auto scorer = learner->Fit(effort)) parts.push_back(std::move(scorer));
  }
  if (parts.size() > 1) return std::make_unique<Sum>(std::move(parts));
  return parts.empty() ? nullptr : std::move(parts[0]);
}

}  // namespace efda
