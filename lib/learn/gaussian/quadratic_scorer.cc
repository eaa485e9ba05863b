#include "learn/gaussian/quadratic_scorer.h"

#include "learn/gaussian/gaps.h"
#include "numeric/linear_form.h"
#include "numeric/parallel.h"
#include "numeric/special.h"

namespace efda {
namespace {

// One class's density over some of the features.
class Density {
 public:
  Density(std::span<const double> mean, const ClassSpread& spread, const Indices& features,
          const Metric& metric)
      : tail_weight_(spread.tail_weight < 1e-8 ? 0 : spread.tail_weight) {
    // A singular covariance becomes a thin one.
    double log_determinant = NAN;
    for (double ridge = 0; std::isnan(log_determinant) && ridge < 1e9;
         ridge = std::max(1e-9, ridge * 100)) {
      whitener_ = PickSquare(spread.covariance, features);
      for (std::size_t j = 0; j < features.size(); ++j) whitener_[j][j] += ridge;
      log_determinant = kernels::Whiten(whitener_.view());
      if (ridge == 0 && kernels::AbsoluteSum(whitener_.values()) > kThinnest) log_determinant = NAN;
    }

    mean_ = Product(PickColumns(RowOf(mean), features), whitener_);
    constant_ = -log_determinant / 2;
    if (tail_weight_ == 0) return;

    const double half = 0.5 / tail_weight_;
    const double half_size = metric.Distinct(features.size()) / 2;
    exponent_ = half + half_size;
    constant_ += LogGamma(exponent_) - LogGamma(half) - half_size * std::log(half);
  }

  // For both, `rows` have just those features.
  void SquaredDistances(ConstView rows, std::span<double> distances) const {
    thread_local Matrix scratch;
    const View<double> whitened = scratch.Reuse(rows.rows, rows.columns);
    std::ranges::fill(scratch.values(), 0);

    // The whitener is lower triangular.
    for (std::size_t first = 0; first < rows.columns; first += kBlock) {
      const std::size_t count = std::min(kBlock, rows.columns - first);
      kernels::AddProduct(rows.Left(first + count),
                          whitener_.view().Rows(first, count).Left(first + count),
                          whitened.Columns(first, count));
    }
    kernels::SquaredDistances(whitened, mean_[0], distances);
  }

  void LogAt(ConstView rows, std::span<double> logs) const {
    SquaredDistances(rows, logs);
    if (tail_weight_ > 0) {
      for (double& distance : logs) distance = 1 + distance * tail_weight_;
      kernels::Log(logs);
    }
    for (double& log : logs) log = constant_ - exponent_ * log;
  }

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(whitener_, mean_); }

 private:
  static constexpr double kThinnest = 1e7;
  static constexpr std::size_t kBlock = 24;

  Matrix whitener_;
  Matrix mean_;  // Whitened.
  double tail_weight_;
  double constant_ = 0;
  double exponent_ = 0.5;
};

class QuadraticScorer final : public Scorer {
 public:
  QuadraticScorer(Discriminants discriminants, std::vector<ClassSpread> spreads)
      : fit_(std::move(discriminants)),
        spreads_(std::move(spreads)),
        whole_(Over(fit_.metric->live)) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    const Metric& metric = *fit_.metric;
    const Matrix standard = Standardise(rows.numbers, fit_.centre, metric.scale);
    if (!rows.may_have_gaps && metric.live.size() == standard.columns())
      return Add(whole_, standard, scores);

    ForEachSetOfGaps(metric, rows.numbers, [&](const Gaps& gaps) {
      const Indices present = Present(metric, gaps.columns);
      const Matrix values = PickColumns(PickRows(standard.view(), gaps.rows), present);
      Matrix own(values.rows(), scores.columns);
      gaps.columns.empty() ? Add(whole_, values, own.view())
                           : Add(Over(present), values, own.view());
      for (std::size_t i = 0; const std::size_t row : gaps.rows)
        kernels::AddScaled(1, own[i++], scores[row]);
    });
  }

  void Locate(std::size_t k, std::span<double> numbers) const override { fit_.Locate(k, numbers); }

  [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const override {
    const Metric& metric = *fit_.metric;
    const Indices gaps = GapsOf(metric, row.numbers[0]);
    const Indices present = Present(metric, gaps);
    const Matrix values = PickColumns(Standardise(row.numbers, fit_.centre, metric.scale), present);

    double distance = 0;
    if (gaps.empty()) whole_[k].SquaredDistances(values, {&distance, 1});
    if (!gaps.empty()) {
      Density(fit_.offsets[k], spreads_[k], present, metric)
          .SquaredDistances(values, {&distance, 1});
    }
    return {distance / metric.inflation, metric.Distinct(present.size())};
  }

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(fit_) + HeapBytesOfAlike(spreads_) + HeapBytesOfAlike(whole_);
  }

 private:
  [[nodiscard]] std::vector<Density> Over(const Indices& features) const {
    std::vector<Density> densities;
    densities.reserve(spreads_.size());
    for (std::size_t k = 0; k < spreads_.size(); ++k) {
      densities.emplace_back(fit_.offsets[k], spreads_[k], features, *fit_.metric);
    }
    return densities;
  }

  void Add(const std::vector<Density>& densities, ConstView rows, View<double> scores) const {
    Matrix logs(densities.size(), rows.rows);
    const auto cells = static_cast<double>(logs.values().size() * rows.columns * rows.columns);
    kernels::ForEachStretch(densities.size(), 1, cells / 20,
                            [&](std::size_t k, std::size_t) { densities[k].LogAt(rows, logs[k]); });

    for (std::size_t row = 0; row < rows.rows; ++row) {
      for (std::size_t k = 0; k < logs.rows(); ++k)
        scores[row][k] += fit_.confidence * logs[k][row];
    }
  }

  Discriminants fit_;
  std::vector<ClassSpread> spreads_;
  std::vector<Density> whole_;
};

}  // namespace

std::unique_ptr<Scorer> MakeQuadraticScorer(Discriminants discriminants,
                                            std::vector<ClassSpread> spreads) {
  if (discriminants.metric->live.empty()) return nullptr;
  return std::make_unique<QuadraticScorer>(std::move(discriminants), std::move(spreads));
}

}  // namespace efda
