#include "learn/families/efda_scorer.h"

#include <cmath>

#include "feature/basis.h"
#include "numeric/kernels.h"
#include "numeric/linear_form.h"

namespace efda {
namespace {

// One scored feature. Component i of its T(x), less the origin, is at_zero[i] + per_unit[i] * z.
struct Term {
  std::size_t feature = 0;
  std::size_t first = 0;  // Among the basis columns.
  std::vector<double> at_zero;
  std::vector<double> per_unit;
  std::vector<Jet> partitions;  // For each class: A(eta), with the mean and covariance of T.
  std::vector<double> weights;  // Of each class's rows.

  // T(x) less its mean in class k.
  [[nodiscard]] Natural Residual(std::span<const double> standard, std::size_t k) const {
    Natural residual{};
    for (std::size_t i = 0; i < at_zero.size(); ++i) {
      residual[i] = at_zero[i] + per_unit[i] * standard[first + i] - partitions[k].gradient[i];
    }
    return residual;
  }

  // Of class k's estimated log density, by the delta method.
  [[nodiscard]] double Variance(std::span<const double> standard, std::size_t k) const {
    const auto [a, b] = Residual(standard, k);
    const auto& covariance = partitions[k].hessian;
    const double slope = covariance[0][1] / covariance[0][0];
    double distance = a * a / covariance[0][0];
    if (at_zero.size() > 1) {
      distance += std::pow(b - slope * a, 2) / (covariance[1][1] - slope * covariance[0][1]);
    }
    return distance / weights[k];
  }
};

// The scorer's parts while they are gathered, a feature at a time.
struct Terms {
  Basis basis;
  std::vector<double> centre;
  std::vector<double> scale;
  Matrix weights;  // Basis columns x classes.
  std::vector<Term> features;
  Matrix biases;  // For each of `features`, its part of each class's bias.
};

// Where to take the square around: among the classes with the narrowest distributions, which would
// lose the most precision far from it.
double Origin(const FamilyFit& fit) {
  std::size_t narrowest = 0;
  for (std::size_t k = 1; k < fit.links.rows(); ++k) {
    if (fit.links[k][1] < fit.links[narrowest][1]) narrowest = k;
  }
  const double own = fit.links[narrowest][0];
  const bool mean_is_near =
      std::abs(fit.all[0].mean - own) < 3 * std::exp(fit.links[narrowest][1] / 2);
  return mean_is_near ? fit.all[0].mean : own;
}

// Where the family was chosen, values outside its range become missing.
Basis::Function Guarded(const FamilyFit& fit, const Statistic& statistic) {
  const Support& support = fit.family->traits().support;
  if (!fit.is_chosen || support.description.empty()) return statistic.apply;

  return [lowest = support.lowest, highest = support.highest,
          apply = statistic.apply](std::span<double> values) {
    for (double& value : values) value = value >= lowest && value <= highest ? value : NAN;
    if (apply) apply(values);
  };
}

Basis::Function SquareAround(double origin, Basis::Function statistic, double unit) {
  return [origin, unit, first = std::move(statistic)](std::span<double> values) {
    if (first) first(values);
    for (double& value : values) value = (value - origin) * unit * (value - origin) * unit;
  };
}

void AddFeature(std::size_t feature, const FamilyFit& fit, Terms& terms) {
  const Family& family = *fit.family;
  const Family::Traits& traits = family.traits();
  const double origin = traits.squared ? Origin(fit) : 0;

  // For each component of T(x) - origin: its value where z is 0, and how much it moves for a z
  // of 1.
  std::vector<double> at_zero;
  std::vector<double> per_unit;
  for (std::size_t i = 0; i < traits.statistics.size(); ++i) {
    const ColumnSummary& all = fit.all[i];
    const double deviation = std::max(std::sqrt(all.total / all.weight), 1e-140);
    terms.basis.Add(feature, Guarded(fit, traits.statistics[i]));
    terms.centre.push_back(traits.squared ? origin : all.mean);
    terms.scale.push_back(1 / deviation);
    at_zero.push_back(traits.squared ? 0 : all.mean);
    per_unit.push_back(deviation);
  }
  if (traits.squared) {
    terms.basis.Add(feature,
                    SquareAround(origin, Guarded(fit, traits.statistics[0]), 1 / per_unit[0]));
    terms.centre.push_back(1);
    terms.scale.push_back(1);
    at_zero.push_back(per_unit[0] * per_unit[0]);
    per_unit.push_back(at_zero.back());
  }

  const std::size_t classes = fit.links.rows();
  const std::size_t first = terms.weights.rows();
  terms.weights.Grow(terms.basis.size(), classes);
  Term& term = terms.features.emplace_back(Term{feature, first, at_zero, per_unit});
  terms.biases.Grow(terms.features.size(), classes);

  std::vector<double> links;
  for (std::size_t k = 0; k < classes; ++k) {
    links.assign(fit.links[k].begin(), fit.links[k].end());
    links[0] -= origin;
    const Member member = family.At(links);

    double& bias = terms.biases[terms.features.size() - 1][k];
    bias = -term.partitions.emplace_back(family.LogPartition(member.natural)).value;
    term.weights.push_back(fit.sums[k][0]);
    for (std::size_t i = 0; i < per_unit.size(); ++i) {
      bias += member.natural[i] * at_zero[i];
      terms.weights[first + i][k] = member.natural[i] * per_unit[i];
    }
  }
}

// What all classes share does not change a posterior, and would cost float32 its precision. The
// value nearest to 0 is taken out, which never makes a small one large.
void RemoveCommonPart(Matrix& rows) {
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const double common = std::ranges::min(rows[row], {}, [](double x) { return std::abs(x); });
    for (double& value : rows[row]) value -= common;
  }
}

LinearForm FormOf(Terms& terms) {
  RemoveCommonPart(terms.weights);
  RemoveCommonPart(terms.biases);

  Matrix weights = Transposed(terms.weights);
  std::vector<double> biases(weights.rows());
  for (std::size_t i = 0; i < terms.biases.rows(); ++i) {
    kernels::AddScaled(1, terms.biases[i], biases);
  }
  return {std::move(terms.centre), std::move(terms.scale), std::move(weights), std::move(biases)};
}

class EfdaScorer final : public Scorer {
 public:
  explicit EfdaScorer(Terms terms)
      : form_(FormOf(terms)),
        basis_(std::move(terms.basis)),
        features_(std::move(terms.features)),
        biases_(std::move(terms.biases)) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    const ConstView expanded = Expand(rows);
    form_.AddScores(form_.Standardise(expanded), scores);

    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t i = 0; i < features_.size(); ++i) {
        if (std::isnan(expanded[row][features_[i].first])) {
          kernels::AddScaled(-1, biases_[i], scores[row]);
        }
      }
    }
  }

  [[nodiscard]] std::optional<Indices> TryPosteriors(const Rows& rows,
                                                     std::span<const double> log_priors,
                                                     View<float> probabilities) const override {
    return form_.SinglePosteriors(Expand(rows), log_priors, probabilities);
  }

  bool Explain(const Rows& row, Contest contest, Evidence& evidence) const override {
    const ConstView expanded = Expand(row);
    const Matrix standard = form_.Standardise(expanded);
    for (std::size_t i = 0; i < features_.size(); ++i) {
      const Term& term = features_[i];
      if (std::isnan(expanded[0][term.first])) continue;

      const auto own = [&](auto values) { return values.subspan(term.first, term.at_zero.size()); };
      const auto score = [&](std::size_t k) {
        return biases_[i][k] + kernels::Dot(own(form_.weights()[k]), own(standard[0]));
      };
      evidence.of_numbers[term.feature] += score(contest.winner) - score(contest.rival);
      evidence.variance +=
          term.Variance(standard[0], contest.winner) + term.Variance(standard[0], contest.rival);
    }
    return true;
  }

  // By each feature's first statistic.
  [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const override {
    constexpr double kOutsideTheFamily = 25;
    const ConstView expanded = Expand(row);
    const Matrix standard = form_.Standardise(expanded);

    Deviance deviance;
    for (const Term& term : features_) {
      if (std::isnan(row.numbers[0][term.feature])) continue;
      const double residual = term.Residual(standard[0], k)[0];
      const double square = residual * residual / term.partitions[k].hessian[0][0];
      deviance += {std::isnan(expanded[0][term.first]) ? kOutsideTheFamily : square, 1};
    }
    return deviance;
  }

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(form_, biases_) + features_.size() * sizeof(Term);
  }

 private:
  [[nodiscard]] ConstView Expand(const Rows& rows) const {
    thread_local Matrix storage;
    return basis_.Expand(rows.numbers, storage);
  }

  LinearForm form_;
  Basis basis_;
  std::vector<Term> features_;
  Matrix biases_;
};

}  // namespace

std::unique_ptr<Scorer> MakeEfdaScorer(const Indices& columns, std::span<const FamilyFit> fits) {
  Terms terms;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (fits[j].varies()) AddFeature(columns[j], fits[j], terms);
  }
  if (terms.features.empty()) return nullptr;
  return std::make_unique<EfdaScorer>(std::move(terms));
}

}  // namespace efda
