#include "learn/efda.h"

#include <cmath>

#include <fmt/core.h>

#include "family/catalogue.h"
#include "feature/basis.h"
#include "learn/efda_scorer.h"
#include "learn/family_fit.h"

namespace efda {
namespace {

std::vector<std::string> StatisticNames(const Family::Traits& traits) {
  std::vector<std::string> names;
  names.reserve(traits.statistics.size() + 1);
  for (const Statistic& statistic : traits.statistics) names.push_back(statistic.name);
  if (traits.squared) names.push_back(names[0] == "x" ? "x^2" : fmt::format("({})^2", names[0]));
  return names;
}

// Each class's weight, then its sums of T(x).
Matrix Sums(const FamilyColumn& column, const Moments& moments) {
  const bool squared = column.family->traits().squared;
  Matrix sums(moments.classes(), 1 + column.count() + (squared ? 1 : 0));

  for (std::size_t k = 0; k < moments.classes(); ++k) {
    const double weight = moments.observed(k, column.first);
    const std::span<const double> means = moments.means()[k].subspan(column.first, column.count());
    sums[k][0] = weight;
    for (std::size_t i = 0; i < means.size(); ++i) sums[k][1 + i] = weight * means[i];
    if (squared) sums[k].back() = moments.scatter()[k][column.first] + sums[k][1] * means[0];
  }
  return sums;
}

class Efda final : public Learner {
 public:
  explicit Efda(Estimator estimator) : estimator_(estimator) {}

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    const auto d = static_cast<double>(shape.numbers);
    const auto k = static_cast<double>(shape.classes);
    return {.bytes = 112 * k * d,
            .event_ns = 5 * d + 0.06 * k * d,
            .quick_fit_ns = 250 * (k + 3) * d,
            .exact_fit_ns = 250 * (k + 3) * d};
  }

  void Grow(const Schema& schema, std::size_t classes) override {
    for (std::size_t j = columns_.size(); j < schema.shape().numbers; ++j) {
      columns_.push_back({ParseFamily(schema.number(j).type).family, statistics_.size()});
      for (const Statistic& statistic : columns_[j].family->traits().statistics) {
        statistics_.Add(j, statistic.apply);
      }
    }
    moments_.Grow(classes, statistics_.size());
  }

  void Learn(const Rows& rows, Labels labels) override {
    thread_local Matrix storage;
    moments_.Add(statistics_.Expand(rows.numbers, storage), labels, rows.may_have_gaps);
  }

  std::unique_ptr<Scorer> Fit(Effort /*effort*/) override {
    const std::vector<ColumnSummary> summaries = moments_.Summaries();
    return MakeEfdaScorer(columns_, FitFamilies(columns_, moments_, summaries, estimator_));
  }

  void Describe(const Schema& schema, std::span<const double> log_priors,
                Tables& tables) const override {
    const std::vector<std::string>& classes = schema.classes().texts();
    const std::vector<ColumnSummary> summaries = moments_.Summaries();
    const std::vector<FamilyFit> fits = FitFamilies(columns_, moments_, summaries, estimator_);

    Matrix intercepts(classes.size(), 1);
    std::ranges::copy(log_priors, intercepts.values().begin());
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      DescribeFeature(schema.number(j).name, classes, columns_[j], fits[j], tables);
      const Matrix& natural = tables.back().values;
      for (std::size_t k = 0; fits[j].varies() && k < classes.size(); ++k) {
        intercepts[k][0] -= natural[k].back();
      }
    }
    tables.push_back({"intercepts", {}, classes, {"intercept"}, std::move(intercepts)});
  }

  void Save(Arrays& arrays) const override { moments_.Save("efda/", arrays); }
  void Load(Arrays& arrays) override { moments_.Load("efda/", arrays); }

 private:
  // The last table has each class's eta, then A(eta).
  void DescribeFeature(const std::string& name, const std::vector<std::string>& classes,
                       const FamilyColumn& column, const FamilyFit& fit, Tables& tables) const {
    const Family::Traits& traits = column.family->traits();
    std::vector<std::string> sum_names = StatisticNames(traits);
    std::vector<std::string> natural_names = sum_names;
    sum_names.insert(sum_names.begin(), "weight");
    natural_names.emplace_back("log_partition");

    Matrix parameters(classes.size(), traits.parameters.size(), NAN);
    Matrix natural(classes.size(), natural_names.size(), NAN);
    for (std::size_t k = 0; k < fit.links.rows(); ++k) {
      const Member member = column.family->At(fit.links[k]);
      std::ranges::copy(member.parameters, parameters[k].begin());
      std::ranges::copy(member.natural, natural[k].begin());
      natural[k].back() = member.log_partition;
    }

    tables.push_back({"sums", name, classes, sum_names, Sums(column, moments_)});
    tables.push_back({"parameters", name, classes, traits.parameters, std::move(parameters)});
    tables.push_back({"natural_parameters", name, classes, natural_names, std::move(natural)});
  }

  Estimator estimator_;
  std::vector<FamilyColumn> columns_;
  Basis statistics_;
  Moments moments_{Scatter::kDiagonal};
};

}  // namespace

std::unique_ptr<Learner> MakeEfda(Estimator estimator) { return std::make_unique<Efda>(estimator); }

}  // namespace efda
