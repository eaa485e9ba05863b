#include "learn/auto/recents.h"

#include <cmath>
#include <numeric>

#include "learn/auto/stored.h"

namespace efda {
namespace {

constexpr std::size_t kWindowRows = 256;
constexpr std::size_t kLatestRows = 64;
constexpr std::size_t kRowsBetweenFoundings = 512;

// What is left of a row's say after one more.
constexpr double kMeanFade = 0.92;
constexpr double kWindowFade = 0.995;
constexpr double kLatestFade = 0.9;

// Of Student's t, around the means.
constexpr double kFreedom = 8;

// In variances, for each column.
constexpr double kSoftness = 0.3;

// The share of the rows' say that is spread over all the classes.
constexpr double kDoubt = 1e-3;

// Correlations are shrunk, the more so the fewer the rows.
Matrix CovarianceOf(ConstView deviations) {
  Matrix covariance(deviations.columns, deviations.columns);
  kernels::AddGram(deviations, covariance.view());

  const auto rows = static_cast<double>(deviations.rows);
  const double kept = std::max(rows - static_cast<double>(deviations.columns), 0.0) / (rows + 5);
  for (std::size_t i = 0; i < covariance.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) covariance[i][j] *= kept / rows;
    covariance[i][i] = (covariance[i][i] + 1) / rows;
  }
  return covariance;
}

}  // namespace

void Recents::Grow(std::size_t classes) {
  if (classes == weights_.size()) return;
  means_.Grow(classes, transform_.columns());
  weights_.resize(classes);
  MirrorMeans();
}

void Recents::ScoreMeans(std::span<const double> standard, std::span<double> scores) const {
  const auto columns = static_cast<double>(standard.size());
  const std::span<const float> closeness = near_means_.Closeness(standard, kFreedom / columns);
  for (std::size_t k = 0; k < scores.size(); ++k) scores[k] = std::max(closeness[k], 1e-4F);
  kernels::RoughLog(scores);
  for (double& score : scores) score *= (kFreedom + columns) / 2;
}

void Recents::ScoreWindow(std::span<const double> standard, View<double> scores) const {
  const std::span<float> closeness = near_rows_.Closeness(standard, kSoftness);
  for (std::size_t power = 1; power * power <= standard.size() + 2; power *= 2) {
    kernels::Sharpen(closeness);
  }

  const std::span<const std::int32_t> classes = window_.labels().classes;
  double window_say = 1;
  double latest_say = 1;
  for (std::size_t age = 0, place = next_; age < classes.size(); ++age) {
    place = (place == 0 ? classes.size() : place) - 1;
    const auto k = static_cast<std::size_t>(classes[place]);
    const double near = closeness[place];
    scores[kWindow][k] += window_say * near;
    scores[kWindowNarrow][k] += window_say * (near * near) * (near * near);
    window_say *= kWindowFade;
    if (age >= kLatestRows) continue;
    scores[kLatest][k] += latest_say * near;
    latest_say *= kLatestFade;
  }

  for (const Opinion opinion : {kWindow, kWindowNarrow, kLatest}) {
    const double floor =
        kDoubt * kernels::AbsoluteSum(scores[opinion]) / static_cast<double>(scores.columns) +
        kLeastWeight;
    for (double& sum : scores[opinion]) sum += floor;
    kernels::RoughLog(scores[opinion]);
  }
}

void Recents::Score(const Rows& row, Matrix& standard, View<double> scores) const {
  transform_.Apply(row, standard.Reuse(1, transform_.columns()));
  if (transform_.columns() == 0) return;
  ScoreMeans(standard[0], scores[kMeans]);
  ScoreWindow(standard[0], scores);
}

void Recents::MoveMean(std::size_t k, std::span<const double> standard) {
  ScaleWeights(kMeanFade, weights_);
  ++weights_[k];
  kernels::MoveTowards(standard, 1 / weights_[k], means_[k]);
}

void Recents::Keep(const Example& example) {
  window_.Put(next_, example);
  next_ = (next_ + 1) % kWindowRows;
}

void Recents::Learn(const Example& example, const Matrix& standard) {
  MoveMean(example.k, standard[0]);
  near_rows_.Put(next_, standard[0]);
  near_means_.Put(example.k, means_[example.k]);
  Keep(example);
  if (--countdown_ == 0) Wake();
}

void Recents::Wake() {
  Unroll();
  Found();
}

void Recents::Unroll() {
  Indices order(window_.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = (next_ + i) % order.size();
  window_ = window_.Pick(order);
}

void Recents::Found() {
  next_ = window_.size() % kWindowRows;
  countdown_ = std::clamp<std::size_t>(3 * window_.size(), 1, kRowsBetweenFoundings);
  transform_ = Transform(window_);
  const Matrix standard = transform_.Apply(window_.rows());
  const std::size_t columns = transform_.columns();

  means_ = Matrix(weights_.size(), columns);
  std::ranges::fill(weights_, 0);
  Matrix deviations = standard;
  for (std::size_t row = 0; row < window_.size(); ++row) {
    const std::size_t k = window_[row].k;
    kernels::AddScaled(-1, weights_[k] > 0 ? means_[k] : standard[row], deviations[row]);
    MoveMean(k, standard[row]);
  }

  Mirror(WhitenerOf(CovarianceOf(deviations)), standard);
}

void Recents::MirrorMeans() {
  near_means_ = Neighbours(near_rows_.whitener(), weights_.size());
  for (std::size_t k = 0; k < weights_.size(); ++k) {
    if (weights_[k] > 0) near_means_.Put(k, means_[k]);
  }
}

void Recents::Mirror(Matrix whitener, ConstView standard) {
  near_rows_ = Neighbours(std::move(whitener), kWindowRows);
  for (std::size_t row = 0; row < standard.rows; ++row) near_rows_.Put(row, standard[row]);
  MirrorMeans();
}

void Recents::Unlearn(const Example& example) {
  if (!window_.Find(example)) return;
  Unroll();
  window_.Remove(example);
  Found();
}

void Recents::Regroup(const Places& classes) {
  Unroll();
  window_.Regroup(classes);
  weights_.resize(CountOf(classes));
  Found();
}

void Recents::Save(const Shape& shape, Arrays& arrays) const {
  window_.Save("", shape, arrays);
  transform_.Save(arrays);
  arrays.PutCounts("counts", {next_, countdown_});
  arrays.Put("means", means_);
  arrays.Put("weights", RowOf(weights_));
  arrays.Put("whitener", near_rows_.whitener());
}

void Recents::Load(const Shape& shape, Arrays& arrays) {
  window_.Load("", shape, kWindowRows, arrays);
  transform_.Load(shape, arrays);
  const Indices counts = arrays.TakeCounts("counts", {kWindowRows - 1, kRowsBetweenFoundings});
  next_ = counts[0];
  countdown_ = counts[1];
  Require(countdown_ > 0 && (next_ == window_.size() || window_.size() == kWindowRows));

  const std::size_t columns = transform_.columns();
  means_ = arrays.Take("means", shape.classes, columns);
  weights_ = TakeWeights("weights", shape.classes, arrays);
  Mirror(arrays.Take("whitener", columns, columns), transform_.Apply(window_.rows()));
}

}  // namespace efda
