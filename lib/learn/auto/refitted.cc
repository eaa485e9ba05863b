#include "learn/auto/refitted.h"

#include <array>
#include <tuple>
#include <utility>

#include "base/limits.h"
#include "learn/auto/combiner.h"
#include "learn/auto/stored.h"
#include "learn/counts/counts.h"
#include "learn/kinds.h"

namespace efda {
namespace {

constexpr std::size_t kMostWaiting = 1024;

// A refit is due once it costs no more than this for each waiting row, if they have this share of
// the weight so far; and with the larger share, in any case.
constexpr double kRefitNsPerRow = 600;
constexpr double kLeastLag = 1.0 / 16;
constexpr double kMostLag = 1;

// A new class is worth a refit if there have been this many rows for each; or once it has a few.
constexpr double kRowsForRareClasses = 64;
constexpr double kFewRows = 12;

// Appends it if it is not there.
std::int32_t PlaceIn(Indices& classes, std::size_t k) {
  const auto place = std::ranges::find(classes, k) - classes.begin();
  if (place == std::ssize(classes)) classes.push_back(k);
  return static_cast<std::int32_t>(place);
}

}  // namespace

double Refitted::EventNs(const Cost& cost) {
  return cost.event_ns + cost.exact_fit_ns / kMostWaiting;
}

Refitted::Refitted(Recipe recipe) : recipe_(std::move(recipe)) {
  const std::size_t functions = recipe_.expansion ? recipe_.expansion->count() : 0;
  for (std::size_t j = 0; j < recipe_.columns.value_or(0) + functions; ++j) {
    schema_.AddFeature(std::to_string(j), std::string(kPlainNumber));
  }
}

void Refitted::MakeLearners() {
  learners_.clear();
  Options options(recipe_.kind, {});
  FindKind(recipe_.kind).make({options, Estimator::kShrunk, schema_}, learners_);
  if (is_raw()) learners_.push_back(MakeCategories(Estimator::kShrunk));
}

void Refitted::Grow(const Schema& schema, std::size_t classes) {
  model_classes_ = classes;
  const bool widens = is_raw() && AddFeaturesOf(schema, schema_);
  if (learners_.empty()) MakeLearners();
  if (!widens || classes_.empty()) return;
  for (const std::unique_ptr<Learner>& learner : learners_) learner->Grow(schema_, classes_.size());
}

Shape Refitted::InputShape() const {
  return {.numbers = recipe_.columns.value_or(schema_.shape().numbers),
          .categoricals = schema_.shape().categoricals,
          .classes = model_classes_};
}

Rows Refitted::InputOf(const Seen& rows) const {
  return is_raw() ? rows.raw : Rows{rows.standard, rows.raw.levels.Left(0)};
}

// A class that it has not met keeps its prior.
void Refitted::Score(const Seen& row, std::span<const double> log_priors,
                     View<double> scores) const {
  std::ranges::copy(log_priors, scores[0].begin());
  if (scorers_.empty()) return;

  thread_local Matrix storage;
  const View<double> own = storage.Reuse(1, classes_.size());
  for (std::size_t i = 0; i < classes_.size(); ++i) own[0][i] = log_priors[classes_[i]];

  const Matrix expanded = recipe_.expansion ? recipe_.expansion->Expand(row.standard) : Matrix();
  const Rows input = recipe_.expansion ? InputOf(row).With(expanded) : InputOf(row);
  for (const std::unique_ptr<Scorer>& scorer : scorers_) scorer->AddLogDensities(input, own);

  if (classes_.size() < scores.columns) Normalise(own[0]);
  for (std::size_t i = 0; i < classes_.size(); ++i) scores[0][classes_[i]] = own[0][i];
}

bool Refitted::IsDue() const {
  const std::size_t rows = waiting_.size() + leaving_.size();
  if (rows >= kMostWaiting || waiting_weight_ >= kMostLag * absorbed_weight_) return true;
  if (is_raw() || waiting_weight_ < kLeastLag * absorbed_weight_) return false;

  const Shape shape{.numbers = schema_.shape().numbers, .classes = classes_.size()};
  return learners_[0]->CostAt(shape).exact_fit_ns <= static_cast<double>(rows) * kRefitNsPerRow;
}

// For a class that is new, or that has most of its rows waiting, as in a sorted file.
bool Refitted::IsDueFor(std::size_t k) const {
  const auto place = std::ranges::find(classes_, k);
  const double absorbed =
      place == classes_.end() ? 0 : class_rows_[static_cast<std::size_t>(place - classes_.begin())];
  const double enough = kFewRows + 2 * absorbed;
  if (static_cast<double>(waiting_.size()) >= enough &&
      static_cast<double>(
          std::ranges::count(waiting_.labels().classes, static_cast<std::int32_t>(k))) >= enough) {
    return true;
  }
  return place == classes_.end() && kernels::AbsoluteSum(class_rows_) >=
                                        kRowsForRareClasses * static_cast<double>(classes_.size());
}

void Refitted::Learn(const Seen& rows, Labels labels) {
  const Rows input = InputOf(rows);
  for (std::size_t row = 0; row < input.size(); ++row) {
    waiting_.Append(ExampleAt(input, labels, row));
    waiting_weight_ += labels.weight(row);
  }
  if (!IsDue() && !IsDueFor(static_cast<std::size_t>(labels.classes.back()))) return;
  Absorb();
  Fit();
}

void Refitted::Unlearn(const Seen& row, std::size_t k, double weight) {
  const Example example{InputOf(row), k, weight};
  if (waiting_.Remove(example)) {
    waiting_weight_ = std::max(waiting_weight_ - weight, 0.0);
    return;
  }
  if (std::ranges::count(classes_, k) == 0) return;

  leaving_.Append(example);
  waiting_weight_ += weight;
  if (!IsDue()) return;
  Absorb();
  Fit();
}

void Refitted::SetAwake(bool is_awake) {
  if (std::exchange(is_awake_, is_awake) == is_awake) return;
  if (is_awake) Absorb();
  Fit();
}

void Refitted::Scale(double factor) {
  waiting_.Scale(factor);
  leaving_.Scale(factor);
  waiting_weight_ *= factor;
  absorbed_weight_ *= factor;
  fade_ = std::max(fade_ * factor, kLeastWeight);
}

void Refitted::Regroup(const Places& classes) {
  Absorb();
  model_classes_ = CountOf(classes);

  Indices left;
  Places places;
  for (const std::size_t k : classes_) {
    places.push_back(classes[k] < 0 ? kNone : PlaceIn(left, static_cast<std::size_t>(classes[k])));
  }
  const Matrix rows = RegroupColumns(RowOf(class_rows_), places);
  class_rows_.assign(rows[0].begin(), rows[0].end());
  classes_ = std::move(left);

  if (classes_.empty()) {
    MakeLearners();
    absorbed_weight_ = 0;
  } else {
    for (const std::unique_ptr<Learner>& learner : learners_) learner->Regroup(places);
  }
  Fit();
}

void Refitted::AddLevels(std::size_t column, std::size_t count) {
  while (schema_.levels(column).size() < count) {
    schema_.AddLevel(column, std::to_string(schema_.levels(column).size()));
  }
}

void Refitted::Admit(const Example& example) {
  PlaceIn(classes_, example.k);
  for (std::size_t j = 0; const std::int32_t level : example.row.levels[0]) {
    if (level >= 0) AddLevels(j, static_cast<std::size_t>(level) + 1);
    ++j;
  }
}

template <typename Take>
void Refitted::Feed(KeptRows& kept, Take take) {
  if (kept.size() == 0) return;
  kept.Widen(InputShape());
  Places classes;
  for (std::size_t row = 0; row < kept.size(); ++row)
    classes.push_back(PlaceIn(classes_, kept[row].k));

  const Matrix expanded =
      recipe_.expansion ? recipe_.expansion->Expand(kept.rows().numbers) : Matrix();
  Rows rows = recipe_.expansion ? kept.rows().With(expanded) : kept.rows();
  rows.may_have_gaps = is_raw();
  for (const std::unique_ptr<Learner>& learner : learners_) {
    take(*learner, rows, Labels{classes, kept.labels().weights});
  }
  kept.Clear();
}

void Refitted::Absorb() {
  for (std::size_t row = 0; row < leaving_.size(); ++row) Admit(leaving_[row]);
  for (std::size_t row = 0; row < waiting_.size(); ++row) Admit(waiting_[row]);
  if (classes_.empty()) return;

  class_rows_.resize(classes_.size());
  for (std::size_t row = 0; row < waiting_.size(); ++row) {
    ++class_rows_[static_cast<std::size_t>(PlaceIn(classes_, waiting_[row].k))];
    absorbed_weight_ += waiting_[row].weight;
  }
  for (const std::unique_ptr<Learner>& learner : learners_) {
    learner->Grow(schema_, classes_.size());
    if (fade_ < 1) learner->Scale(fade_);
  }

  Feed(waiting_,
       [](Learner& learner, const Rows& rows, Labels labels) { learner.Learn(rows, labels); });
  Feed(leaving_,
       [](Learner& learner, const Rows& rows, Labels labels) { learner.Unlearn(rows, labels); });
  waiting_weight_ = 0;
  fade_ = 1;
}

void Refitted::Fit() {
  scorers_.clear();
  if (classes_.size() < 2 || !is_awake_) return;
  for (const std::unique_ptr<Learner>& learner : learners_) {
    if (auto scorer = learner->Fit(Effort::kExact)) scorers_.push_back(std::move(scorer));
  }
}

// Each number's family, from a copy that has learned the waiting rows too.
void Refitted::Describe(const Schema& schema, Tables& tables) const {
  if (!is_raw()) return;
  Arrays arrays;
  Save(arrays);
  arrays.Trust();
  Refitted copy(recipe_);
  copy.Grow(schema_, model_classes_);
  copy.Load(arrays);
  copy.Absorb();
  if (copy.classes_.empty()) return;

  for (const std::size_t k : copy.classes_) copy.schema_.AddClass(schema.classes().texts()[k]);
  Tables all;
  copy.learners_[0]->Describe(copy.schema_, std::vector<double>(copy.classes_.size()), all);
  std::ranges::copy_if(all, std::back_inserter(tables), [](const Table& table) {
    return table.name == "family" || table.name == "sums" || table.name == "parameters";
  });
}

void Refitted::Save(Arrays& arrays) const {
  Indices levels;
  for (std::size_t j = 0; j < schema_.shape().categoricals; ++j)
    levels.push_back(schema_.levels(j).size());
  arrays.PutCounts("levels", levels);
  arrays.PutCounts("count", {classes_.size()});
  arrays.PutCounts("classes", classes_);
  arrays.Put("class_rows", RowOf(class_rows_));
  arrays.Put("totals", RowOf(std::array{waiting_weight_, absorbed_weight_, fade_}));
  waiting_.Save("waiting/", InputShape(), arrays);
  leaving_.Save("leaving/", InputShape(), arrays);
  if (recipe_.expansion) recipe_.expansion->Save(arrays);

  if (classes_.empty()) return;
  for (const std::unique_ptr<Learner>& learner : learners_) learner->Save(arrays);
}

void Refitted::Load(Arrays& arrays) {
  const Shape shape = InputShape();
  const Indices levels =
      arrays.TakeCounts("levels", Indices(shape.categoricals, limits::kCategories));
  for (std::size_t j = 0; j < levels.size(); ++j) AddLevels(j, levels[j]);

  const std::size_t count = arrays.TakeCounts("count", {shape.classes})[0];
  for (const std::size_t k : arrays.TakeCounts("classes", Indices(count, shape.classes - 1)))
    PlaceIn(classes_, k);
  Require(classes_.size() == count);
  class_rows_ = TakeWeights("class_rows", count, arrays);

  const std::vector<double> totals = TakeWeights("totals", 3, arrays);
  std::tie(waiting_weight_, absorbed_weight_, fade_) = std::tuple(totals[0], totals[1], totals[2]);
  Require(fade_ > 0);
  waiting_.Load("waiting/", shape, kMostWaiting, arrays);
  leaving_.Load("leaving/", shape, kMostWaiting, arrays);
  for (std::size_t row = 0; row < leaving_.size(); ++row)
    Require(std::ranges::count(classes_, leaving_[row].k) > 0);

  if (classes_.empty()) return;
  for (const std::unique_ptr<Learner>& learner : learners_) learner->Load(schema_, count, arrays);
  Fit();
}

}  // namespace efda
