// Friedman's regularised discriminant analysis. Class k has the covariance
// alpha Sigma_k + (1 - alpha) Sigma, shrunk by gamma towards its diagonal. QDA is alpha = 1, gamma
// = 0.
#include <cmath>

#include "learn/gaussian/lda.h"
#include "learn/gaussian/quadratic_scorer.h"
#include "learn/tuned.h"

namespace efda {
namespace {

struct Regularisation {
  double alpha;
  double gamma;
};

// Class k's sample covariance in standard units. Where it has too few values, the variance is 1.
Matrix OwnCovariance(const Moments& moments, std::size_t k, const Metric& metric, double spent) {
  const Matrix& scatter = moments.class_scatter(k);
  std::vector<double> factors(scatter.rows());
  for (const std::size_t j : metric.live) {
    const double rows = moments.observed(k, j) - spent;
    if (rows > 1e-9) factors[j] = metric.scale[j] / std::sqrt(rows);
  }

  Matrix own(scatter.rows(), scatter.rows());
  for (std::size_t i = 0; i < own.rows(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      own[i][j] = own[j][i] = scatter[i][j] * factors[i] * factors[j];
    }
    if (factors[i] == 0) own[i][i] = 1;
  }
  return own;
}

// How many rows the pooled covariance is worth as a prior for each class's own: the more, the less
// the classes' covariances differ beyond their sampling noise.
double PriorRows(const std::vector<ClassSpread>& owns, std::span<const double> freedoms,
                 const Metric& metric) {
  const double total = kernels::AbsoluteSum(freedoms);
  if (total == 0) return 1;

  Indices features = metric.live;
  for (const std::size_t j : metric.dependents) std::erase(features, j);
  const auto size = static_cast<double>(features.size());

  std::vector<Matrix> lives;
  Matrix pooled(features.size(), features.size());
  for (std::size_t k = 0; k < owns.size(); ++k) {
    lives.push_back(PickSquare(owns[k].covariance, features));
    kernels::AddScaled(freedoms[k] / total, lives[k].values(), pooled.values());
  }

  double differences = 0;
  double noise = 0;
  double compared = -1;
  for (std::size_t k = 0; k < owns.size(); ++k) {
    if (freedoms[k] < 2) continue;
    double trace = 0;
    for (std::size_t j = 0; j < pooled.rows(); ++j) trace += lives[k][j][j];
    const double squares = kernels::Dot(lives[k].values(), lives[k].values());
    kernels::AddScaled(-1, pooled.values(), lives[k].values());

    // The second is unbiased for tr(Sigma)^2 + tr(Sigma^2), which is freedom times the squared
    // error.
    const double n = freedoms[k];
    differences += n * kernels::Dot(lives[k].values(), lives[k].values());
    noise += (1 - n / total) * n * (n * trace * trace + (n - 2) * squares) / ((n - 1) * (n + 2));
    ++compared;
  }
  if (compared < 1 || noise <= 0) return 10 * (size + 2);

  const double freedom = compared * size * (size + 1) / 2;
  const Contrast contrast{freedom * differences / noise, freedom};
  return std::max(1.0, NoisePrecision(freedoms, NoiseShares({&contrast, 1})[0]));
}

class Rda final : public Tunable {
 public:
  Rda(Estimator estimator, std::vector<Regularisation> variants)
      : recipe_{estimator}, variants_(std::move(variants)) {}

  [[nodiscard]] std::unique_ptr<Tunable> Clone() const override {
    return std::make_unique<Rda>(*this);
  }
  [[nodiscard]] std::size_t variants() const override { return variants_.size(); }
  void Select(std::size_t variant) override { variant_ = variant; }

  [[nodiscard]] Traits traits() const override { return {.exact = moments_.is_exact()}; }

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    const auto d = static_cast<double>(shape.numbers);
    const auto k = static_cast<double>(shape.classes + 1);
    const double fit = k * (1000 + 15 * d * d + 0.06 * d * d * d);
    return {.bytes = 32 * k * d * (d + 2),
            .event_ns = k * (10 + 0.07 * d * d),
            .quick_fit_ns = fit,
            .exact_fit_ns = fit};
  }

  void Grow(const Schema& schema, std::size_t classes) override {
    moments_.Grow(classes, schema.shape().numbers);
  }

  void Learn(const Rows& rows, Labels labels) override {
    moments_.Add(rows.numbers, labels, rows.may_have_gaps);
  }

  Cancellation Unlearn(const Rows& rows, Labels labels) override {
    return moments_.Remove(rows.numbers, labels);
  }

  void Scale(double factor) override { moments_.Scale(factor); }
  void Regroup(const Places& classes) override { moments_.Regroup(classes); }

  void Merge(const Learner& other, const Alignment& alignment) override {
    const auto* same = dynamic_cast<const Rda*>(&other);
    if (same != nullptr) moments_.Merge(same->moments_, alignment.classes, alignment.numbers);
  }

  std::unique_ptr<Scorer> Fit(Effort /*effort*/) override {
    Discriminants discriminants = recipe_.Fit(moments_);
    std::vector<ClassSpread> spreads = Spreads(*discriminants.metric);
    return MakeQuadraticScorer(std::move(discriminants), std::move(spreads));
  }

  void AddMarginals(Marginals& marginals) const override {
    if (moments_.columns() == 0) return;
    const Metric metric = recipe_.Factorise(moments_);
    const std::vector<ClassSpread> spreads = Spreads(metric);
    for (std::size_t k = 0; k < spreads.size(); ++k) {
      AddNormals(moments_, k, InOwnUnits(spreads[k].covariance, metric),
                 SamePlaces(moments_.columns()), k, marginals);
    }
  }

  void Describe(const Schema& schema, std::span<const double> /*log_priors*/,
                Tables& tables) const override {
    if (moments_.columns() == 0) return;
    const Names names{schema.classes().texts(), schema.NumberNames()};
    const Metric metric = recipe_.Factorise(moments_);
    DescribeMoments(moments_, names, tables);
    tables.push_back({"pooled_covariance",
                      {},
                      names.features,
                      names.features,
                      InOwnUnits(metric.covariance, metric)});

    const std::vector<ClassSpread> spreads = Spreads(metric);
    for (std::size_t k = 0; k < spreads.size(); ++k) {
      tables.push_back({"covariance/" + names.classes[k],
                        {},
                        names.features,
                        names.features,
                        InOwnUnits(spreads[k].covariance, metric)});
    }
    const auto [alpha, gamma] = variants_[variant_];
    tables.push_back(ValueTable("regularisation", {"alpha", "gamma"}, {alpha, gamma}));
  }

  void Save(Arrays& arrays) const override { moments_.Save("rda/", arrays); }

  void Load(const Schema& schema, std::size_t classes, Arrays& arrays) override {
    Grow(schema, classes);
    moments_.Load("rda/", arrays);
  }

  [[nodiscard]] std::size_t bytes() const override { return HeapBytes(variants_, moments_); }

 private:
  // By default Sigma_k has an inverse Wishart prior at Sigma, which gives Student's t for a new
  // row.
  [[nodiscard]] std::vector<ClassSpread> Spreads(const Metric& metric) const {
    const bool shrunk = recipe_.estimator == Estimator::kShrunk;
    std::vector<ClassSpread> spreads;
    std::vector<double> freedoms;
    for (std::size_t k = 0; k < moments_.classes(); ++k) {
      spreads.push_back({OwnCovariance(moments_, k, metric, shrunk ? 1 : 0), 0});
      freedoms.push_back(std::max(moments_.weights()[k] - 1, 0.0));
    }

    const auto [alpha, gamma] = variants_[variant_];
    const double prior_rows = shrunk ? PriorRows(spreads, freedoms, metric) : 0;
    for (std::size_t k = 0; k < spreads.size(); ++k) {
      const double own = shrunk ? alpha * freedoms[k] / (freedoms[k] + prior_rows) : alpha;
      if (shrunk) spreads[k].tail_weight = alpha / (freedoms[k] + prior_rows + 2);

      Matrix& covariance = spreads[k].covariance;
      for (std::size_t i = 0; i < covariance.rows(); ++i) {
        for (std::size_t j = 0; j < covariance.rows(); ++j) {
          const double mixed = own * covariance[i][j] + (1 - own) * metric.covariance[i][j];
          covariance[i][j] = i == j ? mixed : (1 - gamma) * mixed;
        }
        covariance[i][i] += own * metric.ridge;  // All classes get as much, so it favours none.
      }
    }
    return spreads;
  }

  Lda::Recipe recipe_;
  std::vector<Regularisation> variants_;
  std::size_t variant_ = 0;
  Moments moments_{Scatter::kPerClass};
};

}  // namespace

void MakeQda(const Setup& setup, Learners& learners) {
  learners.push_back(std::make_unique<Rda>(setup.estimator, std::vector<Regularisation>{{1, 0}}));
}

void MakeRda(const Setup& setup, Learners& learners) {
  const auto given_or = [&setup](const char* key, std::vector<double> grid) {
    const std::optional<double> given = setup.options.Number(key, 0, 1);
    return given ? std::vector{*given} : std::move(grid);
  };
  const std::vector<double> alphas = given_or("alpha", {0.9, 1, 0.7, 0.4, 0.15, 0});
  const std::vector<double> gammas = given_or("gamma", {0, 0.05, 0.3});

  std::vector<Regularisation> variants;
  for (const double alpha : alphas) {
    for (const double gamma : gammas) variants.push_back({alpha, gamma});
  }
  auto rda = std::make_unique<Rda>(setup.estimator, variants);
  learners.push_back(variants.size() == 1 ? std::move(rda)
                                          : Tuned(std::move(rda), setup.estimator));
}

}  // namespace efda
