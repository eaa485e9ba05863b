// A generalised linear model: each event moves the coefficients along residual x features. There is
// no learning rate. The features are whitened, as they were at the last milestone; the step shrinks
// with the residuals so far (AdaGrad), and is damped so that it cannot overshoot; and the
// coefficients that are served are a running average (Polyak and Ruppert).
//
// One pass of such steps is slow on few rows, and forgets the start of a sorted file. So the
// coefficients are those of LDA, or of least squares, at the last milestone, plus what the steps
// have added.
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "learn/gaussian/lda.h"
#include "learn/gaussian/lda_scorer.h"
#include "learn/glm/glm_scorer.h"
#include "learn/glm/token_coefficients.h"
#include "learn/marginals.h"
#include "learn/milestones.h"
#include "learn/setup.h"
#include "learn/tuned.h"
#include "numeric/linear_form.h"

namespace efda {
namespace {

constexpr double kStep = 0.3;
constexpr double kLongest = 8;  // A row's squared length, over the usual.
constexpr double kRecency = 4;  // The nth row has a share of about this / n in the average.
constexpr double kFarthestLearned = 1e4;  // In standard deviations, for a row that is learned.

class Glm final : public Tunable {
 public:
  explicit Glm(Response response) : response_(std::move(response)) {}

  [[nodiscard]] std::unique_ptr<Tunable> Clone() const override {
    return std::make_unique<Glm>(*this);
  }

  [[nodiscard]] Traits traits() const override {
    return {.exact = false, .merges = false, .has_intercepts = true};
  }

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    const auto d = static_cast<double>(shape.numbers + 1);
    const auto k = static_cast<double>(shape.classes);
    const double cells = k * (d + static_cast<double>(shape.levels));
    return {.bytes = 16 * d * d + 48 * cells + 8 * static_cast<double>(shape.levels) +
                     static_cast<double>(tokens_.table().nominal_bytes()),
            .event_ns = 150 + 20 * k + 0.2 * d * (d + 3 * k),
            .quick_fit_ns = 2 * cells,
            .exact_fit_ns = 2 * cells};
  }

  void Grow(const Schema& schema, std::size_t classes) override {
    const std::size_t before = units_.columns();
    const std::size_t numbers = schema.shape().numbers;
    if (numbers > before) rows_ = 0;  // So that the next milestones come soon.
    moments_.Grow(classes, numbers);
    if (response_.is_numeric()) with_label_.Grow(1, 1 + numbers);
    units_.Grow(2, numbers);
    precision_.Grow(numbers, numbers);
    response_.Grow(classes);
    tokens_.Grow(schema, classes);

    for (Matrix* weights : {&start_, &current_, &served_.of_numbers}) {
      weights->Grow(classes, numbers + 1);
      for (std::size_t k = 0; k < classes; ++k)
        std::swap((*weights)[k][before], (*weights)[k].back());
    }

    served_.of_levels.resize(schema.shape().categoricals);
    level_squares_.resize(served_.of_levels.size());
    for (std::size_t j = 0; j < level_squares_.size(); ++j) {
      served_.of_levels[j].Grow(schema.levels(j).size(), classes);
      level_squares_[j].Grow(schema.levels(j).size(), 1);
    }
  }

  void Learn(const Rows& rows, Labels labels) override {
    // Milestones grow far apart, and a feature that starts to vary must not wait for one.
    const std::size_t period = 4096 + 128 * units_.columns();
    const auto next = [period](std::size_t count) {
      return std::min(NextMilestone(count), (count / period + 1) * period);
    };

    ForEachRun(rows, labels, rows_, next, [&](const Rows& run, Labels run_labels) {
      moments_.Add(run.numbers, run_labels, run.may_have_gaps);
      if (response_.is_numeric()) {
        with_label_.Add(WithLabel(run, run_labels), run_labels, run.may_have_gaps);
      }
      ForEachEvent(run, run_labels, &Glm::Step);
      if (next(rows_ - 1) == rows_) ChangeUnits();
    });
  }

  Cancellation Unlearn(const Rows& rows, Labels labels) override {
    ForEachEvent(rows, labels, &Glm::StepBack);
    Cancellation cancellation = moments_.Remove(rows.numbers, labels);
    if (response_.is_numeric())
      cancellation.Note(with_label_.Remove(WithLabel(rows, labels), labels));
    return cancellation;
  }

  // With fewer residuals on record, steps stay large enough to follow a change.
  void Scale(double factor) override {
    moments_.Scale(factor);
    with_label_.Scale(factor);
    response_.Scale(factor);
    tokens_.Scale(factor);
    ScaleWeights(factor, totals_[0].first(kSquares + 1));
    for (Matrix& squares : level_squares_) ScaleSums(factor, squares.values());
  }

  // Classes that are joined get the weighted mean of their coefficients.
  void Regroup(const Places& classes) override {
    const std::span<const double> weights = moments_.weights();
    const Matrix totals = RegroupColumns(RowOf(weights), classes);
    Matrix shares(totals.columns(), classes.size());
    for (std::size_t k = 0; k < classes.size(); ++k) {
      const auto place = static_cast<std::size_t>(classes[k]);
      if (classes[k] >= 0) shares[place][k] = weights[k] / totals[0][place];
    }

    for (Matrix* rows : {&start_, &current_, &served_.of_numbers}) {
      *rows = Product(shares, Transposed(*rows));
    }
    for (Matrix& effects : served_.of_levels) effects = Product(effects, shares);
    moments_.Regroup(classes);
    response_.Regroup(classes);
    tokens_.Regroup(classes);
    ChangeUnits();
  }

  std::unique_ptr<Scorer> Fit(Effort /*effort*/) override {
    if (!shape_) shape_ = MakeLdaScorer(Lda::Recipe().Fit(moments_));
    return MakeGlmScorer(units_, served_, response_, totals_[0][kSquaredError], shape_,
                         tokens_.Fit());
  }

  void AddMarginals(Marginals& marginals) const override {
    for (std::size_t j = 0; j < units_.columns(); ++j) {
      if (units_[1][j] <= 0) continue;
      marginals.numbers[j].pooled = {.mean = units_[0][j], .variance = std::pow(units_[1][j], -2)};
    }
  }

  void Describe(const Schema& schema, std::span<const double> log_priors,
                Tables& tables) const override {
    const std::vector<std::string>& classes = schema.classes().texts();
    const double unit = response_.is_numeric() ? response_.Unit() : 1;
    Matrix coefficients(classes.size(), units_.columns());
    Matrix intercepts(classes.size(), 1);
    for (std::size_t k = 0; k < classes.size(); ++k) {
      for (std::size_t j = 0; j < units_.columns(); ++j) {
        coefficients[k][j] = unit * served_.of_numbers[k][j] * units_[1][j];
      }
      intercepts[k][0] = (response_.is_numeric() ? response_.Offset() : log_priors[k]) +
                         unit * served_.of_numbers[k].back() -
                         kernels::Dot(coefficients[k], units_[0]);
    }
    tables.push_back({"coefficients", {}, classes, schema.NumberNames(), std::move(coefficients)});
    tables.push_back({"intercepts", {}, classes, {"intercept"}, std::move(intercepts)});

    if (tokens_.table().size() > 0) tables.push_back(tokens_.table().Describe());
    for (const Feature& feature : schema.features()) {
      if (!feature.categorical()) continue;
      Matrix effects = Transposed(served_.of_levels[feature.column]);
      for (double& effect : effects.values()) effect *= unit;
      tables.push_back({"coefficients", feature.name, classes,
                        schema.levels(feature.column).texts(), std::move(effects)});
    }
  }

  void Save(Arrays& arrays) const override {
    arrays.PutCounts("glm/rows", {rows_});
    ForEachArray(*this,
                 [&](const std::string& name, const Matrix& array) { arrays.Put(name, array); });
    moments_.Save("glm/", arrays);
    with_label_.Save("glm/with_label/", arrays);
    response_.Save(arrays);
    tokens_.Save(arrays);
  }

  void Load(const Schema& schema, std::size_t classes, Arrays& arrays) override {
    Grow(schema, classes);
    rows_ = arrays.TakeCounts("glm/rows", {kMostRows})[0];
    ForEachArray(*this, [&](const std::string& name, Matrix& array) {
      array = arrays.Take(name, array.rows(), array.columns());
    });
    moments_.Load("glm/", arrays);
    with_label_.Load("glm/with_label/", arrays);
    response_.Load(arrays);
    tokens_.Load(arrays);
  }

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(moments_, with_label_, units_, precision_, start_, current_, served_, tokens_,
                     level_squares_, totals_, shape_);
  }

 private:
  enum Total : std::uint8_t {
    kWeight,
    kSquares,
    kSquaredError,
    kDimension,
    kConfidence,
    kNoiseRows,
    kRunClass,
    kRunSurprise,
    kTotals
  };

  template <typename Self, typename Visit>
  static void ForEachArray(Self& self, Visit visit) {
    visit("glm/units", self.units_);
    visit("glm/precision", self.precision_);
    visit("glm/start", self.start_);
    visit("glm/current", self.current_);
    visit("glm/average", self.served_.of_numbers);
    visit("glm/totals", self.totals_);
    for (std::size_t j = 0; j < self.level_squares_.size(); ++j) {
      visit(fmt::format("glm/levels/{}", j), self.served_.of_levels[j]);
      visit(fmt::format("glm/level_squares/{}", j), self.level_squares_[j]);
    }
  }

  static Matrix WithLabel(const Rows& rows, Labels labels) {
    Matrix joined(rows.size(), 1 + rows.numbers.columns);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      joined[row][0] = labels.targets[row];
      std::ranges::copy(rows.numbers[row], joined[row].begin() + 1);
    }
    return joined;
  }

  template <typename Visit>
  void ForEachEvent(const Rows& rows, Labels labels, Visit visit) {
    const std::size_t numbers = units_.columns();
    Matrix standard = Standardise(rows.numbers, units_[0], units_[1]);
    for (double& z : standard.values()) z = std::clamp(z, -kFarthestLearned, kFarthestLearned);
    Matrix directions = Product(standard, precision_);
    standard.Grow(rows.size(), numbers + 1);
    directions.Grow(rows.size(), numbers + 1);

    Matrix scratch(3, current_.rows());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (labels.classes[row] < 0) continue;
      standard[row].back() = directions[row].back() = 1;
      (this->*visit)({standard[row], directions[row], rows.Slice(row, 1)}, labels.Rows(row, 1),
                     scratch);
    }
  }

  struct Event {
    std::span<const double> standard;
    std::span<const double> direction;  // precision * standard.
    Rows row;
  };

  void Score(const Matrix& weights, const Event& event, std::span<double> scores) const {
    for (std::size_t k = 0; k < scores.size(); ++k)
      scores[k] = kernels::Dot(weights[k], event.standard);
    served_.AddLevels(event.row.levels[0], scores);
    MakeFinite({scores.data(), 1, scores.size()});
  }

  void Step(const Event& event, Labels label, Matrix& scratch) {
    const std::span<double> scores = scratch[0];
    const std::span<double> residuals = scratch[1];
    const std::span<double> totals = totals_[0];
    const double weight = label.weight(0);
    totals[kWeight] += weight;
    const double recency = std::min(1.0, kRecency * weight / (totals[kWeight] + kRecency - 1));

    const std::span<double> of_tokens = scratch[2];
    std::ranges::fill(of_tokens, 0);
    tokens_.Score(event.row, weight, of_tokens);

    if (response_.is_numeric() && totals[kWeight] > weight) {
      Score(served_.of_numbers, event, scores);
      scores[0] += of_tokens[0];
      const double error = label.targets[0] - response_.Mean(scores[0]);
      totals[kSquaredError] += recency * (error * error - totals[kSquaredError]);
    }

    if (response_.Count(label)) Start(static_cast<std::size_t>(label.classes[0]), event);

    // Steps through a sorted file would undo all classes but the last. A day's labels of one class
    // are a small part of that class, and to skip those would bias it.
    const std::span<const double> classes = response_.class_weights();
    const double own = classes[static_cast<std::size_t>(label.classes[0])];
    const bool is_sorted =
        IsInALongRun(totals.subspan(kRunClass, 2), classes, label.classes[0]) &&
        totals[kRunClass + 1] > own / 16 * std::log(kernels::AbsoluteSum(classes) / own);
    if (is_sorted && response_.starts_from_lda()) return tokens_.Step({}, 0);

    Score(current_, event, scores);
    kernels::AddScaled(1, of_tokens, scores);
    const double curvature = response_.Residuals(label, scores, residuals);
    for (double& residual : residuals) residual = std::clamp(residual, -1e20, 1e20);
    tokens_.Step(residuals, curvature);

    // A row that lies far out moves its scores no more than one a few deviations out would.
    const double squares = kernels::Dot(residuals, residuals) / static_cast<double>(scores.size());
    const double length = std::max(kernels::Dot(event.standard, event.direction), 1.0);
    const double relative = length / (std::abs(totals[kDimension]) + 1);
    totals[kSquares] += weight * squares * std::min(relative, kLongest);
    const double step =
        Say() * StepFor(weight, totals[kSquares]) / std::max(relative / kLongest, 1.0);

    double reach = step * length;
    ForEachLevel(event, [&](std::size_t j, std::size_t level) {
      reach += StepFor(weight, level_squares_[j][level][0] += weight * squares);
    });
    const double damping = 1 / (1 + reach * curvature);

    Move(event, residuals, damping * step, damping * weight);
    kernels::MoveTowards(current_.values(), recency, served_.of_numbers.values());
  }

  // The step that the event would take now, backwards: the one that it took is not known.
  void StepBack(const Event& event, Labels label, Matrix& scratch) {
    Score(current_, event, scratch[0]);
    tokens_.Score(event.row, -label.weight(0), scratch[0]);
    const double curvature = response_.Residuals(label, scratch[0], scratch[1]);
    tokens_.Step(scratch[1], curvature);
    const double step = Say() * StepFor(label.weight(0), totals_[0][kSquares]);
    const double damping =
        1 / (1 + step * kernels::Dot(event.standard, event.direction) * curvature);
    Move(event, scratch[1], -damping * step, -damping * label.weight(0));
    response_.Uncount(label);
  }

  // The numbers' coefficients by this step, and the levels' by their own steps for this weight.
  void Move(const Event& event, std::span<const double> residuals, double step, double weight) {
    for (std::size_t k = 0; k < residuals.size(); ++k) {
      kernels::AddScaled(step * residuals[k], event.direction, current_[k]);
    }
    ForEachLevel(event, [&](std::size_t j, std::size_t level) {
      kernels::AddScaled(StepFor(weight, level_squares_[j][level][0]), residuals,
                         served_.of_levels[j][level]);
    });
  }

  // How much the steps count beside the start, which knows better while rows are few.
  [[nodiscard]] double Say() const {
    const double rows = totals_[0][kWeight];
    return response_.is_numeric() || response_.starts_from_lda() ? rows / (rows + 100) : 1;
  }

  // A new class starts with the linear discriminant of its first row.
  void Start(std::size_t k, const Event& event) {
    if (!response_.starts_from_lda()) return;
    const double kept = 1 / (1 + std::abs(totals_[0][kNoiseRows]));
    const double factor = kept * totals_[0][kConfidence];
    kernels::AddScaled(factor, event.direction, start_[k]);
    start_[k].back() = kept * factor * (1 - kernels::Dot(event.standard, event.direction)) / 2;
    std::ranges::copy(start_[k], current_[k].begin());
    std::ranges::copy(start_[k], served_.of_numbers[k].begin());
  }

  static double StepFor(double weight, double squares) {
    return kStep * weight / std::sqrt(1 + std::abs(squares));
  }

  template <typename Visit>
  void ForEachLevel(const Event& event, Visit visit) const {
    for (std::size_t j = 0; j < level_squares_.size(); ++j) {
      if (const std::int32_t level = event.row.levels[0][j]; level >= 0)
        visit(j, static_cast<std::size_t>(level));
    }
  }

  [[nodiscard]] Matrix FromDiscriminants(const Discriminants& lda) const {
    Matrix start(start_.rows(), start_.columns());
    const std::vector<double> biases = lda.Biases();
    for (std::size_t k = 0; response_.starts_from_lda() && k < start.rows(); ++k) {
      std::ranges::copy(lda.weights[k], start[k].begin());
      start[k].back() = biases[k];
    }
    return start;
  }

  // For a Poisson label too, if the features are normal (Stein's lemma).
  [[nodiscard]] Matrix LeastSquares(const Discriminants& lda) const {
    const Metric& metric = *lda.metric;
    Matrix covariances(1, metric.scale.size());
    for (const std::size_t j : metric.live) {
      covariances[0][j] = with_label_.scatter()[1 + j][0] /
                          std::sqrt(with_label_.observed(0, 1 + j) * with_label_.weights()[0]) *
                          metric.scale[j] * response_.ScorePerLabel();
    }

    Matrix start = Product(covariances, metric.precision);
    for (double& slope : start[0])
      slope = std::clamp(slope * metric.confidence, -kFarthestLearned, kFarthestLearned);
    const double variance = kernels::Dot(start[0], covariances[0]);
    start.Grow(1, start_.columns());
    start[0].back() = response_.InterceptFor(std::min(variance, kFarthestLearned));
    return start;
  }

  // Whitens anew, and renews the start. What the steps have added is carried over to the new units.
  void ChangeUnits() {
    const Discriminants lda = Lda::Recipe().Fit(moments_);
    response_.Rebase();
    Matrix start = response_.is_numeric() ? LeastSquares(lda) : FromDiscriminants(lda);

    for (Matrix* weights : {&current_, &served_.of_numbers}) {
      kernels::AddScaled(-1, start_.values(), weights->values());
      for (std::size_t k = 0; k < weights->rows(); ++k) Convert((*weights)[k], lda);
      for (double& weight : weights->values()) weight *= Say();
      kernels::AddScaled(1, start.values(), weights->values());
    }

    start_ = std::move(start);
    std::ranges::copy(lda.centre, units_[0].begin());
    std::ranges::copy(lda.metric->scale, units_[1].begin());
    precision_ = lda.metric->precision;
    totals_[0][kDimension] = lda.metric->dimension;
    totals_[0][kConfidence] = lda.confidence;
    totals_[0][kNoiseRows] = lda.noise_rows;
    shape_ = MakeLdaScorer(lda);
  }

  // Keeps the scores as they are, unless a feature has grown wider by far: its old range has taught
  // nothing about the new one.
  void Convert(std::span<double> weights, const Discriminants& lda) const {
    for (const std::size_t j : lda.metric->live) {
      const double scale = lda.metric->scale[j];
      const double shift =
          std::clamp((lda.centre[j] - units_[0][j]) * scale, -kFarthestLearned, kFarthestLearned);
      weights[j] *= std::min(units_[1][j] / scale, 10.0);
      weights.back() += weights[j] * shift;
    }
  }

  Response response_;
  Moments moments_{Scatter::kPooled};
  Moments with_label_{Scatter::kPooled};  // A numeric label, then the numbers.
  Matrix units_{2, 0};                    // Each number's centre, and its scale.
  Matrix precision_;

  Matrix start_;    // The part of the coefficients that comes from the moments.
  Matrix current_;  // As `served_.of_numbers`, before averaging.
  Coefficients served_;
  TokenCoefficients tokens_;
  std::vector<Matrix> level_squares_;
  Matrix totals_{1, kTotals};
  std::size_t rows_ = 0;
  std::shared_ptr<const Scorer> shape_;  // LDA's, at the last milestone.
};

}  // namespace

void MakeGlm(const Setup& setup, Learners& learners) {
  Response response(setup.options);
  if (response.is_numeric()) setup.schema.numeric_label = response.support();

  // It minimises the log loss itself, so its log-odds need no trials.
  learners.push_back(
      Tuned(std::make_unique<Glm>(std::move(response)), Estimator::kMaximumLikelihood));
}

}  // namespace efda
