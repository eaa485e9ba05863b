#include "learn/lda.h"

#include <cmath>
#include <numeric>

#include "learn/lda_scorer.h"
#include "learn/metric.h"

namespace efda {
namespace {

// A metric, and the class means solved against it. A class is solved again only when it has
// changed.
class Solution {
 public:
  Solution(const Moments& moments, Estimator estimator)
      : metric_(std::make_shared<const Metric>(EstimateMetric(moments, estimator))) {}

  [[nodiscard]] const std::shared_ptr<const Metric>& metric() const { return metric_; }

  Discriminants Solve(const Moments& moments, Estimator estimator) {
    Update(moments);
    const std::span<const double> weights = moments.weights();
    if (estimator == Estimator::kMaximumLikelihood) {
      return {.centre = metric_->centre, .offsets = offsets_, .weights = directions_};
    }

    // Class means are drawn towards each other by how much of their spread is noise.
    const Contrast contrast{Spread(weights) / metric_->inflation,
                            metric_->features * static_cast<double>(weights.size() - 1)};
    const double noise_rows = NoisePrecision(weights, NoiseShares({&contrast, 1})[0]);
    std::vector<double> kept;
    double mean_error = 0;  // The variance of a drawn mean, in units of a row's.
    for (const double weight : weights) {
      kept.push_back(weight / (weight + noise_rows));
      mean_error += 1 / (weight + noise_rows) / static_cast<double>(weights.size());
    }
    return Shrunk(kept, metric_->confidence / (1 + mean_error));
  }

 private:
  void Update(const Moments& moments) {
    offsets_.Grow(moments.classes(), moments.columns());
    directions_.Grow(moments.classes(), moments.columns());
    solved_weights_.resize(moments.classes());

    Indices changed;
    for (std::size_t k = 0; k < moments.classes(); ++k) {
      if (std::exchange(solved_weights_[k], moments.weights()[k]) == moments.weights()[k]) continue;
      changed.push_back(k);
      for (std::size_t j = 0; j < moments.columns(); ++j) {
        const double offset = (moments.means()[k][j] - metric_->centre[j]) * metric_->scale[j];
        offsets_[k][j] = moments.observed(k, j) > 0 ? offset : 0;
      }
    }

    Matrix solved(changed.size(), moments.columns());
    kernels::AddProduct(PickRows(offsets_.view(), changed), metric_->precision, solved.view());
    for (std::size_t row = 0; row < changed.size(); ++row) {
      std::ranges::copy(solved[row], directions_[changed[row]].begin());
    }
  }

  static std::vector<double> Average(const Matrix& rows, std::span<const double> weights) {
    const double total = std::reduce(weights.begin(), weights.end());
    std::vector<double> average(rows.columns());
    for (std::size_t k = 0; k < rows.rows(); ++k) {
      kernels::AddScaled(weights[k] / total, rows[k], average);
    }
    return average;
  }

  // The weighted sum of the class means' squared distances from their average.
  [[nodiscard]] double Spread(std::span<const double> weights) const {
    const double common = kernels::Dot(Average(offsets_, weights), Average(directions_, weights));
    double spread = 0;
    for (std::size_t k = 0; k < weights.size(); ++k) {
      spread += weights[k] * (kernels::Dot(offsets_[k], directions_[k]) - common);
    }
    return std::max(spread, 0.0);
  }

  // Each class keeps its share of its distance from the average.
  [[nodiscard]] Discriminants Shrunk(std::span<const double> kept, double confidence) const {
    const std::vector<double> offset = Average(offsets_, kept);
    const std::vector<double> direction = Average(directions_, kept);

    Discriminants result{metric_->centre, offsets_, directions_, confidence};
    for (std::size_t j = 0; j < offset.size(); ++j) {
      if (metric_->scale[j] > 0) result.centre[j] += offset[j] / metric_->scale[j];
    }
    for (std::size_t k = 0; k < kept.size(); ++k) {
      Contract(result.offsets[k], offset, kept[k]);
      Contract(result.weights[k], direction, kept[k] * confidence);
    }
    return result;
  }

  static void Contract(std::span<double> values, std::span<const double> origin, double factor) {
    for (std::size_t j = 0; j < values.size(); ++j) values[j] = (values[j] - origin[j]) * factor;
  }

  std::shared_ptr<const Metric> metric_;
  Matrix offsets_;     // Each class mean, in standard units.
  Matrix directions_;  // precision * offset.
  std::vector<double> solved_weights_;
};

// In the features' own units, around 0: the score is x . coefficients[k] + intercepts[k].
struct PlainForm {
  Matrix coefficients;
  Matrix intercepts;
};

PlainForm Uncentred(const Metric& metric, const Discriminants& discriminants,
                    std::span<const double> log_priors) {
  const std::size_t size = metric.scale.size();
  Matrix centre(1, size);
  for (std::size_t j = 0; j < size; ++j) centre[0][j] = discriminants.centre[j] * metric.scale[j];
  Matrix common(1, size);
  kernels::AddProduct(centre, metric.precision, common.view());

  PlainForm form{discriminants.weights, Matrix(log_priors.size(), 1)};
  for (std::size_t k = 0; k < log_priors.size(); ++k) {
    const std::span<double> weights = form.coefficients[k];
    kernels::AddScaled(discriminants.confidence, common[0], weights);
    const double square =
        kernels::Dot(weights, centre[0]) + kernels::Dot(weights, discriminants.offsets[k]);
    form.intercepts[k][0] = log_priors[k] - square / 2;
    for (std::size_t j = 0; j < size; ++j) weights[j] *= metric.scale[j];
  }
  return form;
}

class Lda final : public Learner {
 public:
  explicit Lda(Estimator estimator) : estimator_(estimator) {}

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    const auto d = static_cast<double>(shape.numbers);
    const auto k = static_cast<double>(shape.classes);
    return {.bytes = 24 * d * d + 52 * k * d,
            .event_ns = d + 0.03 * d * (d + k),
            .quick_fit_ns = 4 * k * d + 0.3 * d * d,
            .exact_fit_ns = 6 * d * (d + k) + 0.08 * d * d * (d + k)};
  }

  void Grow(const Schema& schema, std::size_t classes) override {
    if (schema.shape().numbers > moments_.columns()) solution_.reset();
    moments_.Grow(classes, schema.shape().numbers);
  }

  void Learn(const Rows& rows, Labels labels) override {
    moments_.Add(rows.numbers, labels, rows.may_have_gaps);
    rows_ += static_cast<double>(
        std::ranges::count_if(labels.classes, [](std::int32_t k) { return k >= 0; }));
  }

  std::unique_ptr<Scorer> Fit(Effort effort) override {
    if (effort == Effort::kExact || !solution_ || IsWorthRefactoring()) {
      solution_.emplace(moments_, estimator_);
      rows_at_factorisation_ = rows_;
    }
    if (solution_->metric()->features == 0) return nullptr;
    return std::make_unique<LdaScorer>(solution_->metric(), solution_->Solve(moments_, estimator_));
  }

  void Describe(const Schema& schema, std::span<const double> log_priors,
                Tables& tables) const override {
    if (moments_.columns() == 0) return;
    const std::vector<std::string>& classes = schema.classes().texts();
    const std::vector<std::string> features = schema.NumberNames();

    Matrix sums = moments_.means();
    Matrix means = moments_.means();
    for (std::size_t k = 0; k < classes.size(); ++k) {
      for (std::size_t j = 0; j < features.size(); ++j) {
        sums[k][j] *= moments_.observed(k, j);
        if (moments_.observed(k, j) == 0) means[k][j] = NAN;
      }
    }

    Solution solution(moments_, estimator_);
    const Metric& metric = *solution.metric();
    Matrix scatter = moments_.scatter();
    Matrix covariance = metric.correlation;
    for (std::size_t i = 0; i < features.size(); ++i) {
      for (std::size_t j = 0; j < features.size(); ++j) {
        const bool varies = metric.scale[i] > 0 && metric.scale[j] > 0;
        covariance[i][j] = varies ? covariance[i][j] / metric.scale[i] / metric.scale[j] : 0;
        if (j > i) scatter[i][j] = scatter[j][i];
      }
    }

    PlainForm form = Uncentred(metric, solution.Solve(moments_, estimator_), log_priors);
    tables.push_back({"sums", {}, classes, features, std::move(sums)});
    tables.push_back({"means", {}, classes, features, std::move(means)});
    tables.push_back({"pooled_scatter", {}, features, features, std::move(scatter)});
    tables.push_back({"pooled_covariance", {}, features, features, std::move(covariance)});
    tables.push_back({"coefficients", {}, classes, features, std::move(form.coefficients)});
    tables.push_back({"intercepts", {}, classes, {"intercept"}, std::move(form.intercepts)});
  }

  void Save(Arrays& arrays) const override { moments_.Save("lda/", arrays); }
  void Load(Arrays& arrays) override { moments_.Load("lda/", arrays); }

 private:
  // When that is cheap, or has been paid for by the rows since, or they are half as many again.
  [[nodiscard]] bool IsWorthRefactoring() const {
    const Cost cost = CostAt({.numbers = moments_.columns(), .classes = moments_.classes()});
    const double since = rows_ - rows_at_factorisation_;
    return cost.exact_fit_ns < 100'000 + since * cost.event_ns / 16 ||
           since >= rows_at_factorisation_ / 2;
  }

  Estimator estimator_;
  Moments moments_{Scatter::kPooled};

  std::optional<Solution> solution_;
  double rows_ = 0;
  double rows_at_factorisation_ = 0;
};

}  // namespace

std::unique_ptr<Learner> MakeLda(Estimator estimator) { return std::make_unique<Lda>(estimator); }

}  // namespace efda
