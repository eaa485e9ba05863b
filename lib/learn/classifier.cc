#include "learn/classifier.h"

#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace efda {
namespace {

// Adds 1 to every total of each labelled row's class, and returns how many such rows there are.
template <std::size_t Totals>
std::size_t CountOnes(std::span<const std::int32_t> classes, View<double> totals) {
  std::size_t labelled = 0;
  for (const std::int32_t k : classes) {
    if (k < 0) continue;
    for (double& total : totals[static_cast<std::size_t>(k)].first<Totals>()) ++total;
    ++labelled;
  }
  return labelled;
}

}  // namespace

Traits Classifier::traits() const {
  Traits all{.merges = merges_};
  for (const std::unique_ptr<Learner>& learner : learners_) {
    const Traits own = learner->traits();
    all.exact &= own.exact;
    all.merges &= own.merges;
    all.has_intercepts |= own.has_intercepts;
    all.holds_rows |= own.holds_rows && classes() > 0;
  }
  return all;
}

Cost Classifier::CostAt(const Shape& shape) const {
  const auto k = static_cast<double>(shape.classes);
  const auto texts = static_cast<double>(shape.classes + shape.levels);
  Cost total{.bytes = 128 * texts + 2 * static_cast<double>(shape.text_bytes),
             .event_ns = 10 + 2 * k,
             .quick_fit_ns = 3000 + 60 * k,
             .exact_fit_ns = 3000 + 60 * k};

  for (const std::unique_ptr<Learner>& learner : learners_) total += learner->CostAt(shape);
  return total;
}

void Classifier::Grow(const Schema& schema, std::size_t classes) {
  shape_ = schema.shape();
  totals_.Grow(classes, kTotals);
  for (const std::unique_ptr<Learner>& learner : learners_) learner->Grow(schema, classes);
}

void Classifier::Widen(const Schema& schema) {
  if (schema.shape() != shape_ && classes() > 0) Grow(schema, classes());
}

bool Classifier::Has(std::size_t k) const {
  return k < places_.size() && places_[k] >= 0 &&
         totals_[static_cast<std::size_t>(places_[k])][kRows] > 0;
}

// A class that is new gets the next place.
inline std::int32_t Classifier::Place(std::int32_t k) {
  if (k < 0) return kNone;
  const auto index = static_cast<std::size_t>(k);
  if (index >= places_.size()) places_.resize(index + 1, kNone);
  if (places_[index] == kNone) {
    places_[index] = static_cast<std::int32_t>(names_.size());
    names_.push_back(k);
  }
  return places_[index];
}

Tile Classifier::InOwnPlaces(const Tile& tile) {
  thread_local Places labels;
  labels.resize(tile.rows.size());
  std::ranges::transform(tile.labels.classes, labels.begin(), [this](auto k) { return Place(k); });

  Tile placed = tile;
  placed.labels.classes = labels;
  return placed;
}

// The moment at which the learners' weights are counted. For those that do not merge
// it moves in steps, so that what it learns does not depend on how they were batched.
double Classifier::Reference(const Stamp& latest) const {
  const HalfLife& half_life = forgetting_.statistics;
  if (!half_life.forgets() || traits().merges) return half_life.Of(latest);
  const double step = half_life.length / 32;
  return std::ceil(half_life.Of(latest) / step) * step;
}

void Classifier::CountWeightsAt(const Stamp& stamp) {
  const Stamp before = std::exchange(latest_, stamp);
  if (classes() == 0) return;

  const double factor = forgetting_.statistics.Decay(Reference(before), Reference(latest_));
  for (const std::unique_ptr<Learner>& learner : learners_) {
    if (factor != 1) learner->Scale(factor);
  }

  const double of_weights = forgetting_.statistics.Decay(before, latest_);
  const double of_priors = forgetting_.priors.Decay(before, latest_);
  const auto [lower, higher] = std::minmax(of_weights, of_priors);
  for (std::size_t k = 0; k < classes(); ++k) {
    ScaleWeights(of_weights, {&totals_[k][kWeight], 1});
    ScaleWeights(of_priors, {&totals_[k][kPriorWeight], 1});
    ScaleWeights(higher > 1 ? higher : lower, {&totals_[k][kRecentEvents], 1});
  }
}

Labels Classifier::Decayed(const Tile& tile) const {
  const HalfLife& half_life = forgetting_.statistics;
  if (!half_life.forgets()) return tile.labels;

  thread_local std::vector<double> weights;
  weights.resize(tile.rows.size());
  const double reference = Reference(latest_);
  for (std::size_t row = 0; row < weights.size(); ++row) {
    const double decay = half_life.Decay(half_life.Of(tile.stamps[row]), reference);
    weights[row] = std::max(tile.labels.weight(row) * decay, kLeastWeight);
  }
  return {tile.labels.classes, weights, tile.labels.targets};
}

void Classifier::Count(const Tile& tile, double sign, Cancellation& cancellation) {
  const bool forgets = forgetting_.any();
  if (sign > 0 && !forgets && !tile.may_be_soft && tile.labels.weights.empty()) {
    learned_ += CountOnes<kTotals>(tile.labels.classes, totals_.view());
    return;
  }

  const auto add = [&](std::size_t row, Total total, double amount) {
    double& sum = totals_[static_cast<std::size_t>(tile.labels.classes[row])][total];
    if (sign < 0 && total <= kPriorWeight) cancellation.Note(sum, sum - amount);
    sum = std::max(sum + sign * amount, total <= kPriorWeight ? kLeastWeight : 0);
  };

  for (std::size_t row = 0, largest = 0; row < tile.rows.size(); ++row) {
    if (tile.labels.classes[row] < 0) continue;
    const double weight = tile.labels.weight(row);
    const double of_weight = forgets ? forgetting_.statistics.Decay(tile.stamps[row], latest_) : 1;
    const double of_prior = forgets ? forgetting_.priors.Decay(tile.stamps[row], latest_) : 1;
    add(row, kWeight, weight * of_weight);
    add(row, kPriorWeight, weight * of_prior);
    add(row, kRows, 1);

    if (!tile.Continues(row) || weight > tile.labels.weight(largest)) largest = row;
    if (tile.Continues(row + 1)) continue;
    add(largest, kEvents, 1);
    add(largest, kRecentEvents, std::min(of_weight, of_prior));
    sign > 0 ? ++learned_ : --learned_;
  }
}

// A run ends before a new class, so that the learners get room for it just before its first row and
// none is ever empty. It also ends where their reference takes a step.
std::size_t Classifier::RunEnd(const Tile& tile, std::size_t first) const {
  const HalfLife& half_life = forgetting_.statistics;
  const bool has_steps = half_life.forgets() && !traits().merges;
  const double reference = has_steps ? Reference(Later(latest_, tile.stamps[first])) : 0;

  std::size_t end = first + 1;
  for (; end < tile.rows.size(); ++end) {
    const std::int32_t k = tile.labels.classes[end];
    if (std::cmp_greater_equal(k, classes())) break;
    if (has_steps && k >= 0 && half_life.Of(tile.stamps[end]) > reference) break;
  }
  return end;
}

void Classifier::Learn(const Schema& schema, const Tile& tile) {
  if (std::ranges::max(tile.labels.classes) < 0) return;
  Widen(schema);

  const Tile own = InOwnPlaces(tile);
  for (std::size_t first = 0, end = 0; first < own.rows.size(); first = end) {
    end = first + 1;
    if (own.labels.classes[first] < 0) continue;
    if (std::cmp_greater_equal(own.labels.classes[first], classes())) Grow(schema, classes() + 1);
    end = RunEnd(own, first);

    const Tile run = own.Slice(first, end - first);
    Stamp latest = latest_;
    for (std::size_t row = 0; row < run.stamps.size(); ++row) {
      if (run.labels.classes[row] >= 0) latest = Later(latest, run.stamps[row]);
    }
    if (forgetting_.any()) Advance(latest);

    const Labels labels = Decayed(run);
    for (const std::unique_ptr<Learner>& learner : learners_) learner->Learn(run.rows, labels);
  }

  Cancellation none;
  Count(own, 1, none);
}

Cancellation Classifier::Unlearn(const Tile& tile) {
  // Only a model file that was tampered with remembers rows that it has not learned.
  const auto is_known = [this](std::int32_t k) {
    return k < 0 || Has(static_cast<std::size_t>(k));
  };
  if (!std::ranges::all_of(tile.labels.classes, is_known)) return {HUGE_VAL, HUGE_VAL};

  Cancellation cancellation;
  const Tile own = InOwnPlaces(tile);
  const Labels labels = Decayed(own);
  for (const std::unique_ptr<Learner>& learner : learners_) {
    cancellation.Note(learner->Unlearn(own.rows, labels));
  }
  Count(own, -1, cancellation);
  return cancellation;
}

void Classifier::Merge(const Schema& schema, Classifier other, Alignment alignment) {
  if (other.classes() == 0) return;
  if (forgetting_.any()) {
    Advance(other.latest_);
    other.Advance(latest_);
  }

  Places classes;
  for (const std::int32_t k : other.names_) {
    classes.push_back(Place(alignment.classes[static_cast<std::size_t>(k)]));
  }
  alignment.classes = std::move(classes);
  Grow(schema, names_.size());

  for (const std::unique_ptr<Learner>& learner : learners_) {
    for (const std::unique_ptr<Learner>& part : other.learners_) learner->Merge(*part, alignment);
  }
  AddAt(other.totals_, alignment.classes, SamePlaces(kTotals), totals_.view());
  learned_ += other.learned_;
}

bool Classifier::Regroup(const Places& classes) {
  Places moved;  // Each of its own classes, first in the new schema and then among its own again.
  for (const std::int32_t k : names_) {
    const auto index = static_cast<std::size_t>(k);
    moved.push_back(Has(index) ? classes[index] : kNone);
  }

  Places in_order = moved;
  std::ranges::sort(in_order);
  places_.clear();
  names_.clear();
  for (const std::int32_t k : in_order) Place(k);
  for (std::int32_t& k : moved) k = Place(k);
  if (names_.empty()) return false;
  if (moved == SamePlaces(moved.size())) return true;

  for (const std::unique_ptr<Learner>& learner : learners_) learner->Regroup(moved);
  totals_ = RegroupRows(totals_, moved);
  learned_ = 0;
  for (std::size_t k = 0; k < names_.size(); ++k) learned_ += events(k);
  return true;
}

std::vector<double> Classifier::Priors() const {
  // Jeffreys' prior: half a row for each class.
  const double added = estimator_ == Estimator::kShrunk ? 0.5 : 0;
  std::vector<double> priors(classes());
  for (std::size_t k = 0; k < classes(); ++k) priors[k] = totals_[k][kPriorWeight] + added;

  const double total = std::reduce(priors.begin(), priors.end());
  for (double& prior : priors) prior /= total;
  return priors;
}

Predictor Classifier::Fit(const Schema& schema, Effort effort) {
  std::vector<std::unique_ptr<Scorer>> scorers;
  for (const std::unique_ptr<Learner>& learner : learners_) {
    if (classes() < (schema.numeric_label ? 1 : 2)) break;
    if (auto scorer = learner->Fit(effort)) scorers.push_back(std::move(scorer));
  }
  return {Priors(), std::move(scorers)};
}

void Classifier::AddMarginals(Marginals& marginals) const {
  if (classes() == 0) return;
  for (const std::unique_ptr<Learner>& learner : learners_) learner->AddMarginals(marginals);
}

Tables Classifier::Describe(const Schema& schema, std::span<const double> priors) const {
  Tables tables;
  if (classes() == 0) return tables;

  std::vector<double> log_priors(priors.begin(), priors.end());
  for (double& prior : log_priors) prior = std::log(prior);
  for (const std::unique_ptr<Learner>& learner : learners_) {
    learner->Describe(schema, log_priors, tables);
  }
  return tables;
}

void Classifier::CopyTo(const Schema& schema, Classifier& empty) {
  Widen(schema);
  Arrays arrays = Save();
  arrays.Trust();
  empty.Load(schema, std::move(arrays));
}

Arrays Classifier::Save() const {
  Arrays arrays;
  if (classes() == 0) return arrays;

  arrays.PutCounts("classes/count", {classes()});
  arrays.PutCounts("classes/places", {names_.begin(), names_.end()});
  arrays.Put("classes/totals", totals_);
  if (forgetting_.any()) arrays.Put("latest", RowOf(std::array{latest_.position, latest_.time}));
  for (const std::unique_ptr<Learner>& learner : learners_) learner->Save(arrays);
  return arrays;
}

void Classifier::Load(const Schema& schema, Arrays arrays) {
  if (arrays.all().empty()) return;
  const std::size_t known = schema.classes().size();
  const std::size_t count = arrays.TakeCounts("classes/count", {known})[0];
  for (const std::size_t k : arrays.TakeCounts("classes/places", Indices(count, known - 1))) {
    Place(static_cast<std::int32_t>(k));
  }
  if (count == 0 || names_.size() != count) throw Error(Cause::kInvalid, "a class is repeated");

  totals_ = arrays.TakeNonNegative("classes/totals", count, kTotals);
  for (std::size_t k = 0; k < count; ++k) {
    if (std::min({weight(k), totals_[k][kPriorWeight], totals_[k][kRows]}) == 0 ||
        (std::ranges::max(totals_[k].subspan(kRecentEvents)) > 1e15 && !arrays.trusted())) {
      throw Error(Cause::kInvalid, "a class has an impossible count of events");
    }
    learned_ += events(k);
  }
  if (forgetting_.any()) {
    const Matrix latest = arrays.Take("latest", 1, 2);
    latest_ = {latest[0][0], latest[0][1]};
  }

  shape_ = schema.shape();
  for (const std::unique_ptr<Learner>& learner : learners_) learner->Load(schema, count, arrays);
  if (!arrays.all().empty()) {
    throw Error(Cause::kInvalid, "the statistics {} belong to no part of the model",
                Quoted(arrays.all().begin()->first));
  }
}

}  // namespace efda
