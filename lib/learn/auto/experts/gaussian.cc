// Experts whose classes are normal: naive Bayes, qda, and fda, which is lda on splines of
// the standard columns. Further events move the classes' means, and not the covariances.
#include <cmath>
#include <numeric>

#include "learn/auto/expert.h"

namespace efda {
namespace {

constexpr std::size_t kMostHinges = 48;
constexpr double kFewestForHinges = 32;

// The terciles of a normal.
constexpr float kKnot = 0.43F;

// Scores are linear in the basis, unless Evaluate() is overridden.
class Gaussian : public Expert {
 public:
  void Add(const Inputs& inputs, Labels labels, std::size_t classes) final {
    std::vector<bool> has_changed(biases_.size());
    has_changed.resize(classes, true);
    summary_.weights.resize(classes);
    summary_.means.Grow(classes, summary_.means.columns());
    biases_.resize(classes);
    slopes_.Grow(classes, summary_.means.columns());

    Grid<float> storage;
    const ConstBlock basis = Basis(inputs.columns, storage);
    for (std::size_t event = 0; event < labels.classes.size(); ++event) {
      const auto k = static_cast<std::size_t>(labels.classes[event]);
      double& weight = summary_.weights[k];
      weight = weight + labels.weights[event] > 1e-3 * weight ? weight + labels.weights[event] : 0;

      const double share = weight > 0 ? labels.weights[event] / weight : 0;
      for (std::size_t j = 0; double& mean : summary_.means[k])
        mean += share * (basis[j++][event] - mean);
      has_changed[k] = true;
    }

    for (std::size_t k = 0; k < classes; ++k) {
      if (has_changed[k])
        biases_[k] = summary_.weights[k] > 0 ? static_cast<float>(Solve(k, slopes_[k])) : -1e20F;
    }
  }

  void Score(const Inputs& inputs, std::span<const float> log_priors, Block scores) const final {
    std::vector<float> biases = biases_;
    std::ranges::transform(biases, log_priors, biases.begin(), std::plus());
    Grid<float> storage;
    Evaluate(Basis(inputs.columns, storage), biases, scores);
  }

  [[nodiscard]] std::size_t bytes() const override { return HeapBytes(summary_, slopes_, biases_); }

 protected:
  virtual ConstBlock Basis(ConstBlock columns, Grid<float>& /*storage*/) const { return columns; }

  // Writes class k's slopes, and returns its bias.
  virtual double Solve(std::size_t k, std::span<float> slopes) = 0;

  virtual void Evaluate(ConstBlock basis, std::span<const float> biases, Block scores) const {
    kernels::Affine(slopes_, biases, basis, scores);
  }

  ClassSummary summary_;
  Grid<float> slopes_;
  std::vector<float> biases_;
};

// The expert that every width can afford. A column counts only by what its strength has above
// chance.
class Diagonal final : public Gaussian {
 public:
  explicit Diagonal(const Material& material) {
    summary_ = material.training.Summarise(material.columns);
    const double chance =
        static_cast<double>(summary_.weights.size() - 1) / kernels::AbsoluteSum(summary_.weights);
    for (std::size_t j = 0; const double strength : summary_.strengths) {
      precisions_.push_back(std::max(1 - 0.8 * chance / (strength + 1e-9), 0.0) /
                            summary_.variances[j++]);
    }
  }

  [[nodiscard]] std::size_t bytes() const override {
    return Gaussian::bytes() + HeapBytes(precisions_);
  }

 private:
  double Solve(std::size_t k, std::span<float> slopes) override {
    double bias = 0;
    for (std::size_t j = 0; const double mean : summary_.means[k]) {
      slopes[j] = static_cast<float>(mean * precisions_[j]);
      bias -= mean * slopes[j++] / 2;
    }
    return bias;
  }

  std::vector<double> precisions_;
};

// The fewer the rows, the more its correlations are shrunk.
double KeptFor(double columns, const ClassSummary& summary) {
  const double rows = kernels::AbsoluteSum(summary.weights);
  return rows / (rows + columns);
}

// lda on the columns, on two hinges for each of the strongest numbers, and on the distance of those
// from their centre.
class Spline final : public Gaussian {
 public:
  explicit Spline(const Material& material) {
    for (std::size_t j = 0; j < material.columns.rows && 2 * hinged_.size() < kMostHinges; ++j) {
      if (material.training.IsNumber(j)) hinged_.push_back(j);
    }

    Grid<float> basis;
    Basis(material.columns, basis);
    summary_ = material.training.Summarise(basis);
    precision_ = CovarianceOf(material.training.Scatter(basis, summary_), summary_,
                              KeptFor(0.05 * static_cast<double>(basis.rows()), summary_));
    if (!kernels::Invert(precision_.view())) precision_ = Matrix(basis.rows(), basis.rows());
  }

  [[nodiscard]] std::size_t bytes() const override {
    return Gaussian::bytes() + HeapBytes(hinged_, precision_);
  }

 private:
  ConstBlock Basis(ConstBlock columns, Grid<float>& storage) const override {
    const Block basis = storage.Reuse(columns.rows + 2 * hinged_.size() + 1, columns.columns);
    for (std::size_t j = 0; j < columns.rows; ++j) std::ranges::copy(columns[j], basis[j].begin());
    for (std::size_t i = 0; i < 2 * hinged_.size(); ++i) {
      std::ranges::transform(
          columns[hinged_[i / 2]], basis[columns.rows + i].begin(),
          [sign = i % 2 == 0 ? 1.0F : -1.0F](float x) { return std::max(sign * x - kKnot, 0.0F); });
    }

    const std::span<float> radii = basis[basis.rows - 1];
    kernels::SumSquares(PickRows(columns, hinged_), radii);
    for (float& radius : radii) radius = std::sqrt(radius);
    return basis;
  }

  double Solve(std::size_t k, std::span<float> slopes) override {
    const Matrix solved = Product(summary_.means.view().Rows(k, 1), precision_);
    std::ranges::transform(solved[0], slopes.begin(),
                           [](double x) { return static_cast<float>(x); });
    return -kernels::Dot(solved[0], summary_.means[k]) / 2;
  }

  Indices hinged_;
  Matrix precision_;
};

// Each class's covariance is drawn towards the pooled one. Its slopes are its whitened mean,
// negated.
class Quadratic final : public Gaussian {
 public:
  explicit Quadratic(const Material& material) {
    const Training& training = material.training;
    const ConstBlock columns = material.columns;
    const auto width = static_cast<double>(columns.rows);
    summary_ = training.Summarise(columns);
    const Matrix pooled =
        CovarianceOf(training.Scatter(columns, summary_), summary_, KeptFor(width, summary_));
    pooled_ = Whitener(pooled);

    const double prior_rows = 4 + 0.1 * width;
    for (std::size_t k = 0; k < training.classes(); ++k) {
      Matrix covariance(columns.rows, columns.rows);
      kernels::AddGram(training.Of(k, columns), training.WeightsOf(k), covariance.view());
      kernels::AddOuter(-summary_.weights[k], summary_.means[k], covariance.view());
      kernels::AddScaled(prior_rows, pooled.values(), covariance.values());
      for (double& value : covariance.values()) value /= summary_.weights[k] + prior_rows;
      for (std::size_t j = 0; j < columns.rows; ++j) covariance[j][j] += kRidge;
      whiteners_.emplace_back(std::move(covariance));
    }
  }

  [[nodiscard]] std::size_t bytes() const override {
    return Gaussian::bytes() + HeapBytes(pooled_) + HeapBytesOfAlike(whiteners_);
  }

 private:
  double Solve(std::size_t k, std::span<float> slopes) override {
    whiteners_.resize(biases_.size(), pooled_);
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      const float* weights = whiteners_[k].weights[i].data();
      slopes[i] = static_cast<float>(
          -std::transform_reduce(weights, weights + i + 1, summary_.means[k].data(), 0.0));
    }
    return -whiteners_[k].log_determinant / 2;
  }

  void Evaluate(ConstBlock basis, std::span<const float> biases, Block scores) const override {
    Grid<float> whitened(basis.rows, basis.columns);
    for (std::size_t k = 0; k < scores.rows; ++k) {
      kernels::LowerAffine((k < whiteners_.size() ? whiteners_[k] : pooled_).weights, slopes_[k],
                           basis, whitened.view());
      kernels::SumSquares(whitened, scores[k]);
      for (float& score : scores[k]) score = biases[k] - score / 2;
    }
  }

  Whitener pooled_;  // For a class that comes later.
  std::vector<Whitener> whiteners_;
};

}  // namespace

std::unique_ptr<Expert> MakeDiagonal(const Material& material) {
  return std::make_unique<Diagonal>(material);
}

ExpertCost DiagonalCost(const Size& size) { return {size.classes * (10 + 0.03 * size.columns)}; }

std::unique_ptr<Expert> MakeQuadratic(const Material& material) {
  return std::make_unique<Quadratic>(material);
}

ExpertCost QuadraticCost(const Size& size) {
  const double squared = size.columns * size.columns;
  return {size.classes * (10 + 0.04 * squared),
          squared * (0.05 * size.rows + size.classes * (6 + 0.15 * size.columns))};
}

std::unique_ptr<Expert> MakeSpline(const Material& material) {
  return std::make_unique<Spline>(material);
}

ExpertCost SplineCost(const Size& size) {
  if (size.schema.shape().numbers == 0 || size.rows < kFewestForHinges) return {};
  const double d = size.columns + std::min<double>(2 * size.columns, kMostHinges);
  return {d + size.classes * (10 + 0.04 * d),
          size.rows * d * (1 + 0.025 * d) + d * d * (0.2 * d + 0.3 * size.classes)};
}

}  // namespace efda
