#include "learn/auto/panel.h"

#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "learn/auto/stored.h"
#include "learn/milestones.h"

namespace efda {
namespace {

constexpr std::size_t kRowsToTransformBy = 1024;

// The clusters and the trees gain the most from further rows, so they do not sleep before this.
constexpr std::size_t kRowsToMature = 512;

// Knots and centres are placed on no fewer.
constexpr std::size_t kRowsToExpand = 64;

// For the second opinion of the linear expert.
constexpr float kSharpKnee = 30;

// In standard deviations. A column's mean has moved if it is this far from 0.
constexpr double kFarMean = 0.3;

// For an opinion of an Expert.
Seat SeatOf(std::size_t opinion) {
  return opinion == kLinearSharp ? kLinear : std::min(static_cast<Seat>(opinion), kCentroids);
}

std::string PrefixOf(Seat seat) { return fmt::format("expert/{}/", static_cast<int>(seat)); }

}  // namespace

Panel::Panel(const Schema& schema, std::size_t classes)
    : combiner_(SteadyPriors(), {.wander = 2e-5, .allows_negative = false}) {
  Grow(schema, classes);
}

void Panel::Grow(const Schema& schema, std::size_t classes) {
  reservoir_.Grow(classes);
  forest_.Grow(classes);
  for (const std::unique_ptr<Expert>& expert : experts_) {
    if (expert) expert->Grow(schema, classes);
  }
}

bool Panel::Has(std::size_t opinion) const {
  if (opinion >= kForest && opinion <= kPriors) return true;
  return Affords(SeatOf(opinion), transform_, classes_at_founding_);
}

void Panel::Locate(const Rows& row, Position& position) const {
  transform_.Apply(row, position.standard.Reuse(1, transform_.columns()));
  if (rota_.IsAwake(kForestPost)) position.cells = forest_.CellsOf(row);
}

bool Panel::IsHeard(std::size_t opinion) const {
  if (opinion >= kForest && opinion < kPriors) return rota_.IsAwake(kForestPost);
  return opinion == kPriors || (experts_[SeatOf(opinion)] && rota_.IsAwake(SeatOf(opinion)));
}

void Panel::Score(const Rows& row, const Position& position, View<double> scores) const {
  // Jeffreys' prior, as the model's own.
  const std::span<double> log_priors = scores[kPriors];
  const double total = kernels::AbsoluteSum(class_weights()) + static_cast<double>(classes()) / 2;
  for (std::size_t k = 0; k < classes(); ++k) log_priors[k] = (class_weights()[k] + 0.5) / total;
  kernels::RoughLog(log_priors);

  for (const Seat seat : kExpertSeats) {
    if (!IsHeard(seat)) continue;
    experts_[seat]->Score({row, position.standard}, log_priors,
                          scores.Rows(seat, kSteadyPosts[seat].count));
  }
  if (IsHeard(kForest)) forest_.Score(position.cells, scores.Rows(kForest, Forest::kOpinions));
  std::ranges::copy(scores[kLinear], scores[kLinearSharp].begin());
}

// Neighbouring rows are squashed in one go.
void Panel::SquashHeard(View<double> scores) const {
  for (std::size_t first = 0, end = 0; first < kLinearSharp; first = ++end) {
    while (end < kLinearSharp && IsHeard(end)) ++end;
    if (end > first) Squash(scores.Rows(first, end - first));
  }
  Squash(scores.Rows(kLinearSharp, 1), kSharpKnee);
}

void Panel::Judge(const Rows& row, Verdict& verdict) const {
  Locate(row, verdict.position);
  const View<double> opinions = verdict.opinions.Reuse(kSteadyOpinions, classes());
  std::ranges::fill(verdict.opinions.values(), 0);
  Score(row, verdict.position, opinions);
  SquashHeard(opinions);

  // Experts of the standard columns take a guess for a value, so they are drawn towards the priors.
  const double guessed = transform_.GuessedShare(row);
  for (std::size_t i = 0; guessed > 0 && i < kSteadyOpinions; ++i) {
    const bool guesses = (i < kForest && i != kFamilies) || i == kLinearSharp;
    if (guesses && IsHeard(i)) kernels::MoveTowards(opinions[kPriors], guessed, opinions[i]);
  }

  verdict.pooled.resize(classes());
  combiner_.Pool(opinions, verdict.pooled);
}

void Panel::Weigh(const Verdict& verdict, std::size_t k, double weight) {
  combiner_.Learn(verdict.opinions, k, weight);
  rota_.CountLabel();
}

void Panel::Learn(const Schema& schema, const Rows& event, Labels labels,
                  const Position& position) {
  extent_.Add(event.Slice(0, 1));
  for (std::size_t part = 0; part < event.size(); ++part) {
    const Example example = ExampleAt(event, labels, part);
    reservoir_.Add(example);
    if (rota_.IsAwake(kForestPost)) forest_.Count(position.cells, example.k, example.weight);
    for (const std::unique_ptr<Expert>& expert : experts_) {
      if (expert) expert->Learn({example.row, position.standard}, labels.Rows(part, 1));
    }
  }

  if (IsDueForFounding()) Found(schema);
  FollowRota(schema);
  if (rota_.IsAwake(kForestPost)) forest_.Tend(reservoir_);
}

void Panel::FollowRota(const Schema& schema) {
  Rota::Posts needed;
  needed[kLinear] = true;
  needed[kCentroids] = needed[kForestPost] = rows() < kRowsToMature;
  const Rota::Posts changed = rota_.Update(needed, combiner_);
  if (changed.none()) return;

  if (!rota_.IsAwake(kForestPost)) forest_.Fell();
  Staff(schema);
}

bool Panel::IsDueForFounding() {
  const std::size_t admitted = reservoir_.admitted();
  const std::size_t interval = std::min(3 * admitted_at_check_, 3 * Reservoir::kCapacity / 4);
  const bool is_outgrown = classes() >= 2 * std::max<std::size_t>(classes_at_founding_, 16);
  if (admitted < admitted_at_check_ + interval && !is_outgrown) return false;

  admitted_at_check_ = admitted;
  return rows() <= kRowsToTransformBy || is_outgrown || HasMoved();
}

// As in a sorted file: many rows are of later classes, there would be more columns now, or the
// columns are no longer standard.
bool Panel::HasMoved() const {
  const KeptRows sample = reservoir_.kept().Thinned(kRowsToTransformBy);
  const std::span<const std::int32_t> labels = sample.labels().classes;
  const auto is_later = [this](std::int32_t k) {
    return std::cmp_greater_equal(k, classes_at_founding_);
  };
  if (std::ranges::count_if(labels, is_later) > std::ssize(labels) / 16) return true;

  const Transform anew(sample);
  if (anew.numbers() > transform_.numbers()) return true;
  if (anew.columns() > transform_.columns() + transform_.columns() / 8) return true;

  Moments moments(Scatter::kDiagonal);
  moments.Grow(1, transform_.numbers());
  const Matrix standard = transform_.Apply(sample.rows());
  moments.Add(standard.view().Left(transform_.numbers()),
              {std::vector<std::int32_t>(sample.size())},
              /*may_have_gaps=*/false);
  return std::ranges::any_of(moments.means()[0],
                             [](double mean) { return std::abs(mean) > kFarMean; });
}

void Panel::Found(const Schema& schema) {
  transform_ = Transform(reservoir_.kept().Thinned(kRowsToTransformBy));
  classes_at_founding_ = classes();
  for (const Seat seat : kExpertSeats) {
    if (seat != kFamilies) experts_[seat].reset();  // That one takes no transform.
  }
  Staff(schema);
  if (rows() > kRowsToTransformBy) rota_.CallSoon();
}

// The families go on learning in their sleep, because their sums are shown.
void Panel::Staff(const Schema& schema) {
  std::optional<KeptRows> sample;
  Matrix standard;
  for (const Seat seat : kExpertSeats) {
    std::unique_ptr<Expert>& expert = experts_[seat];
    const bool is_early = Expands(seat) && rows() < kRowsToExpand;
    const bool learns = (rota_.IsAwake(seat) && !is_early) || seat == kFamilies;
    if (!learns || !Affords(seat, transform_, classes_at_founding_)) {
      expert.reset();
    } else if (!expert) {
      if (!sample) standard = transform_.Apply(sample.emplace(reservoir_.Weighted()).rows());
      expert = MakeExpert(seat, transform_, *sample, schema, classes());
      expert->Learn({sample->rows(), standard}, sample->labels());
    }
    if (expert) expert->SetAwake(rota_.IsAwake(seat));
  }
}

void Panel::Unlearn(const Example& example) {
  Position position;
  Locate(example.row, position);
  reservoir_.Remove(example);
  if (rota_.IsAwake(kForestPost)) forest_.Count(position.cells, example.k, -example.weight);
  for (const std::unique_ptr<Expert>& expert : experts_) {
    if (expert) expert->Unlearn({example.row, position.standard}, example.k, example.weight);
  }
}

void Panel::Scale(double factor) {
  reservoir_.Scale(factor);
  forest_.Scale(factor);
  for (const std::unique_ptr<Expert>& expert : experts_) {
    if (expert) expert->Scale(factor);
  }
}

void Panel::Regroup(const Places& classes) {
  reservoir_.Regroup(classes);
  forest_.Regroup(classes);
  for (const std::unique_ptr<Expert>& expert : experts_) {
    if (expert) expert->Regroup(classes);
  }
  classes_at_founding_ = std::min(classes_at_founding_, CountOf(classes));
}

void Panel::DescribeFamilies(const Schema& schema, Tables& tables) const {
  if (experts_[kFamilies]) experts_[kFamilies]->Describe(schema, tables);
}

void Panel::Save(const Shape& shape, Arrays& arrays) const {
  reservoir_.Save(shape, arrays);
  extent_.Save(shape, arrays);
  transform_.Save(arrays);
  forest_.Save(arrays);
  combiner_.Save("combiner/", arrays);
  rota_.Save("combiner/", arrays);
  arrays.PutCounts("founding", {classes_at_founding_, admitted_at_check_});

  for (const Seat seat : kExpertSeats) {
    if (!experts_[seat]) continue;
    SavePart(PrefixOf(seat), arrays, [&](Arrays& own) { experts_[seat]->Save(own); });
  }
}

void Panel::Load(const Schema& schema, const Shape& shape, Arrays& arrays) {
  reservoir_.Load(shape, arrays);
  extent_.Load(shape, arrays);
  transform_.Load(shape, arrays);
  forest_.Load(shape, arrays);
  combiner_.Load("combiner/", arrays);
  rota_.Load("combiner/", arrays);
  const Indices founding = arrays.TakeCounts("founding", {shape.classes, kMostRows});
  classes_at_founding_ = founding[0];
  admitted_at_check_ = founding[1];

  for (const Seat seat : kExpertSeats) {
    LoadPart(PrefixOf(seat), arrays, [&](Arrays& own) {
      if (own.all().empty()) return;
      Require(seat == kFamilies || transform_.columns() > 0);
      experts_[seat] = LoadExpert(seat, transform_, schema, shape.classes, own);
      experts_[seat]->SetAwake(rota_.IsAwake(seat));
    });
  }
}

}  // namespace efda
