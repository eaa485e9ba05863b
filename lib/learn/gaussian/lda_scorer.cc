#include "learn/gaussian/lda_scorer.h"

#include <utility>

#include "learn/gaussian/gaps.h"
#include "numeric/linear_form.h"

namespace efda {
namespace {

// Takes the weights away.
LinearForm FormOf(Discriminants& discriminants) {
  std::vector<double> biases = discriminants.Biases();
  return {discriminants.centre, discriminants.metric->scale,
          std::exchange(discriminants.weights, {}), std::move(biases)};
}

class LdaScorer final : public Scorer {
 public:
  explicit LdaScorer(Discriminants discriminants)
      : form_(FormOf(discriminants)), fit_(std::move(discriminants)), metric_(*fit_.metric) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    const Matrix standard = form_.Standardise(rows.numbers);
    if (!rows.may_have_gaps) return form_.AddScores(standard, scores);

    Matrix own(scores.rows, scores.columns);
    form_.AddScores(standard, own.view());
    ForEachSetOfGaps(metric_, rows.numbers, [&](const Gaps& gaps) {
      if (gaps.columns.empty() ||
          (AreFew(gaps.columns) && kernels::IntegrateOut(gaps, metric_.precision, fit_.confidence,
                                                         form_.weights(), standard, own.view())))
        return;
      ScoreTheRest(standard, gaps, own.view());
    });
    for (std::size_t row = 0; row < scores.rows; ++row)
      kernels::AddScaled(1, own[row], scores[row]);
  }

  [[nodiscard]] std::optional<Indices> TryPosteriors(const Rows& rows,
                                                     std::span<const double> log_priors,
                                                     View<float> probabilities) const override {
    return form_.SinglePosteriors(rows.numbers, log_priors, probabilities);
  }

  // A missing value counts as the feature's mean.
  [[nodiscard]] std::optional<Matrix> Compute(Output output, const Rows& rows) const override {
    if (output != Output::kCoordinates) return std::nullopt;
    if (!projection_) projection_ = fit_.Project();

    Matrix coordinates = Product(form_.Standardise(rows.numbers), projection_->directions);
    for (std::size_t row = 0; row < coordinates.rows(); ++row) {
      kernels::AddScaled(-1, projection_->origin, coordinates[row]);
    }
    return coordinates;
  }

  // Each feature's weight, times its distance from halfway between the two means. The variance is
  // the delta method's, for the errors of the means and of the covariance.
  bool Explain(const Rows& row, Contest contest, Evidence& evidence) const override {
    enum Vector : std::uint8_t { kFromWinner, kFromRival, kBetween, kFromMiddle, kVectors };
    const Matrix standard = form_.Standardise(row.numbers);
    Matrix vectors(kVectors, standard.columns());
    for (const std::size_t j : metric_.live) {
      vectors[kFromWinner][j] = standard[0][j] - fit_.offsets[contest.winner][j];
      vectors[kFromRival][j] = standard[0][j] - fit_.offsets[contest.rival][j];
      vectors[kBetween][j] = fit_.offsets[contest.winner][j] - fit_.offsets[contest.rival][j];
      vectors[kFromMiddle][j] = (vectors[kFromWinner][j] + vectors[kFromRival][j]) / 2;
    }

    const Indices gaps = GapsOf(metric_, row.numbers[0]);
    const Matrix solved = Solve(vectors, gaps);
    for (const std::size_t j : metric_.live) {
      evidence.of_numbers[j] += fit_.confidence * solved[kBetween][j] * vectors[kFromMiddle][j];
    }

    const auto product = [&](Vector a, Vector b) { return kernels::Dot(solved[a], vectors[b]); };
    const double of_means = product(kFromWinner, kFromWinner) / fit_.class_weights[contest.winner] +
                            product(kFromRival, kFromRival) / fit_.class_weights[contest.rival];
    const double of_covariance = product(kBetween, kBetween) * product(kFromMiddle, kFromMiddle) +
                                 std::pow(product(kBetween, kFromMiddle), 2);
    const bool is_plain = metric_.penalty == 0 && !fit_.dimensions;
    evidence.variance += is_plain ? of_means + of_covariance / metric_.freedom : NAN;
    return true;
  }

  void Locate(std::size_t k, std::span<double> numbers) const override { fit_.Locate(k, numbers); }

  [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const override {
    if (k >= fit_.offsets.rows()) return {};
    Matrix deviation = form_.Standardise(row.numbers);
    kernels::AddScaled(-1, fit_.offsets[k], deviation[0]);

    const Indices gaps = GapsOf(metric_, row.numbers[0]);
    return {kernels::Dot(Solve(deviation, gaps)[0], deviation[0]) / metric_.inflation,
            metric_.Distinct(metric_.live.size() - gaps.size())};
  }

  [[nodiscard]] std::size_t bytes() const override { return HeapBytes(form_, fit_); }

 private:
  [[nodiscard]] Matrix PrecisionOf(const Indices& features) const {
    std::vector<double> deviations;
    deviations.reserve(features.size());
    for (const std::size_t j : features) deviations.push_back(1 / metric_.scale[j]);
    Matrix precision = PickSquare(metric_.covariance, features);
    kernels::PseudoInvert(precision.view(), deviations);
    return precision;
  }

  // Then it is cheaper to correct the whole precision than to invert the rest's covariance.
  [[nodiscard]] bool AreFew(std::span<const std::size_t> gaps) const {
    return !metric_.singular && 2 * gaps.size() <= metric_.live.size();
  }

  // Each vector times the precision of the features that are there; 0 in the gaps. With P the whole
  // precision and G the gaps, that is P - P_G' inverse(P_GG) P_G.
  [[nodiscard]] Matrix Solve(const Matrix& vectors, const Indices& gaps) const {
    if (gaps.empty()) return Product(vectors, metric_.precision);

    const Matrix of_gaps = PickRows(metric_.precision.view(), gaps);
    if (Matrix inverse = PickColumns(of_gaps, gaps);
        AreFew(gaps) && kernels::Invert(inverse.view())) {
      Matrix solved = Product(vectors, metric_.precision);
      const Matrix factors = Product(PickColumns(solved, gaps), inverse);
      for (std::size_t row = 0; row < solved.rows(); ++row) {
        for (std::size_t i = 0; i < gaps.size(); ++i)
          kernels::AddScaled(-factors[row][i], of_gaps[i], solved[row]);
        for (const std::size_t j : gaps) solved[row][j] = 0;
      }
      return solved;
    }

    const Indices rest = Present(metric_, gaps);
    Matrix solved(vectors.rows(), vectors.columns());
    AddAt(Product(PickColumns(vectors, rest), PrecisionOf(rest)), SamePlaces(vectors.rows()),
          {rest.begin(), rest.end()}, solved.view());
    return solved;
  }

  // Writes the discriminants of the features that are there.
  void ScoreTheRest(ConstView standard, const Gaps& gaps, View<double> scores) const {
    const Indices rest = Present(metric_, gaps.columns);
    const Matrix offsets = PickColumns(fit_.offsets, rest);
    const Matrix weights = Product(offsets, PrecisionOf(rest));
    const Matrix products = Product(PickColumns(PickRows(standard, gaps.rows), rest), weights);
    for (std::size_t k = 0; k < weights.rows(); ++k) {
      const double half = kernels::Dot(offsets[k], weights[k]) / 2;
      for (std::size_t i = 0; const std::size_t row : gaps.rows)
        scores[row][k] = fit_.confidence * (products[i++][k] - half);
    }
  }

  LinearForm form_;
  Discriminants fit_;
  const Metric& metric_;
  mutable std::optional<Projection> projection_;
};

}  // namespace

std::unique_ptr<Scorer> MakeLdaScorer(Discriminants discriminants) {
  if (discriminants.metric->live.empty()) return nullptr;
  return std::make_unique<LdaScorer>(std::move(discriminants));
}

}  // namespace efda
