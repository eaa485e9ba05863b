#include "learn/auto/temporal/recent_rows.h"

#include <cmath>
#include <numeric>

namespace efda {
namespace {

constexpr std::size_t kWindowRows = 256;
constexpr std::size_t kRowsBetweenFits = 512;
constexpr std::size_t kMostColumns = 64;

// What is left of a row's weight after one more.
constexpr float kRowFade = 0.993F;

// The share of the kernels' sum that is spread over all the classes.
constexpr float kNeighbourDoubt = 1e-3F;

// A step has the noise of two events.
constexpr double kScale = 0.6;

// Of the steps from each event to the next of its class. Correlations are shrunk, the more so the
// fewer the rows.
Matrix CovarianceOfSteps(const Training& training, std::size_t width) {
  Grid<float> steps(width, training.columns.columns());
  std::vector<float> weights(steps.columns());
  for (std::size_t event = 1; event < weights.size(); ++event) {
    weights[event] =
        training.labels[event] >= 0 && training.labels[event] == training.labels[event - 1] ? 1 : 0;
    for (std::size_t j = 0; j < width; ++j)
      steps[j][event] = training.columns[j][event] - training.columns[j][event - 1];
  }

  Matrix covariance(width, width);
  kernels::AddGram(steps, weights, covariance.view());
  const double rows = std::reduce(weights.begin(), weights.end(), 1.0);
  const double kept = 0.8 * std::max(rows - static_cast<double>(width), 0.0) / (rows + 5);
  for (std::size_t i = 0; i < width; ++i) {
    for (std::size_t j = 0; j < i; ++j) covariance[i][j] *= kScale * kept / rows;
    covariance[i][i] = kScale * (covariance[i][i] + 1) / rows;
  }
  return covariance;
}

void AddDoubt(std::size_t classes, Block sums) {
  for (std::size_t first = 0; first < sums.rows; first += classes) {
    Grid<float> doubt(1, sums.columns, 1e-30F);
    for (std::size_t k = 0; k < classes; ++k) {
      kernels::AddScaled(kNeighbourDoubt / static_cast<float>(classes), sums.Rows(first + k, 1),
                         doubt.view());
    }
    for (std::size_t k = 0; k < classes; ++k) kernels::AddScaled(1, doubt, sums.Rows(first + k, 1));
  }
}

}  // namespace

RecentRows::Fit::Fit(const Tile& rows) : ranges(rows.rows.numbers, rows.stamps) {
  Matrix storage;
  const Rows masked = ranges.Masked(rows.rows, storage);
  columns = StandardColumns(masked, ranges);

  const Grid<float> block = columns.Apply(masked);
  const Labelled all{masked, block, {rows.labels.classes}};
  const Training training(all, Iota(masked.size()),
                          static_cast<std::size_t>(std::ranges::max(rows.labels.classes)) + 1);
  strongest = training.summary.ranking;
  strongest.resize(std::min(strongest.size(), kMostColumns));
  if (!strongest.empty()) whitener = Whitener(CovarianceOfSteps(training, strongest.size()));
  points = KernelDensity(strongest.size());
}

Grid<float> RecentRows::Fit::Whitened(const Rows& rows) const {
  Matrix storage;
  return whitener.Apply(PickRows(columns.Apply(ranges.Masked(rows, storage)).view(), strongest));
}

void RecentRows::Refresh() {
  if (size() >= fitted_ + std::min(fitted_ + 1, kRowsBetweenFits)) {
    Indices latest(std::min(size(), kWindowRows));
    std::iota(latest.begin(), latest.end(), size() - latest.size());
    window_ = window_.Pick(latest);
    fitted_ = size();
    fit_.reset();
  }
  refreshed_ = size();
}

bool RecentRows::Score(const Schema& schema, const Rows& rows, const Indices& ends, Block scores) {
  window_.Widen(schema.shape());
  if (fitted_ == 0) return false;
  if (!fit_) fit_.emplace(window_.tile().Slice(0, fitted_));
  if (fit_->strongest.empty()) return false;

  KernelDensity& points = fit_->points;
  const Tile added = window_.tile().Slice(points.size(), size() - points.size());
  const Grid<float> whitened = fit_->Whitened(added.rows);
  for (std::size_t i = 0; const std::int32_t k : added.labels.classes)
    points.Append(whitened, i++, k);

  const std::size_t oldest = refreshed_ - std::min(refreshed_, kWindowRows);
  const std::size_t end = ends.back();
  const Grid<float> events = fit_->Whitened(rows);
  Grid<float> distances = points.Distances(oldest, end - oldest, events);
  for (std::size_t event = 0; event < ends.size(); ++event) {
    for (std::size_t point = ends[event]; point < end; ++point)
      distances[point - oldest][event] = HUGE_VALF;
  }

  // Ages are counted from the last refresh, since a factor that all rows share changes nothing.
  std::vector<float> weights(end - oldest);
  for (float weight = std::pow(kRowFade, static_cast<float>(refreshed_ - oldest));
       float& own : weights)
    own = weight /= kRowFade;

  const std::size_t classes = scores.rows / kOutputs;
  const Block sums = scores.Rows(0, KernelDensity::kWidths * classes);
  points.Sum(oldest, distances, weights, /*blur=*/0.3F, sums);
  kernels::AddScaled(-0.5F,
                     points.Means(oldest, std::span(weights).first(refreshed_ - oldest), classes)
                         .Distances(0, classes, events),
                     scores.Rows(sums.rows, classes));

  const auto usual = static_cast<float>(fit_->strongest.size());
  for (std::size_t event = 0; const std::size_t end_of_event : ends) {
    const auto k = static_cast<std::size_t>(points.classes()[end_of_event - 1]);
    const float step = std::max(distances[end_of_event - 1 - oldest][event], 0.0F) / usual;
    scores[scores.rows - classes + k][event++] = -4 * std::log(0.2F + step);
  }

  AddDoubt(classes, sums);
  kernels::Log(sums);
  return true;
}

void RecentRows::Forget(const Tile& tile) {
  const auto is_here = [this](const Stamp& stamp) {
    return std::ranges::binary_search(window_.stamps(), stamp.position, {}, &Stamp::position);
  };
  if (std::ranges::any_of(tile.stamps, is_here)) *this = {};
}

void RecentRows::Store(const Archive& archive, const Schema& schema) {
  if (!archive.Includes("progress", size() > 0)) return;

  window_.Store(archive, schema);
  archive.Scalars("progress", fitted_, refreshed_);
  archive.Require(fitted_ <= refreshed_ && refreshed_ <= size());
}

}  // namespace efda
