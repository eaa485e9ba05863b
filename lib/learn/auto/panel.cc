#include "learn/auto/panel.h"

#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "learn/auto/stored.h"
#include "learn/milestones.h"

namespace efda {
namespace {

constexpr std::size_t kRowsToTransformBy = 1024;

// In standard deviations. A column's mean has moved if it is this far from 0.
constexpr double kFarMean = 0.3;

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
  return opinion >= kForest || experts_[std::min<std::size_t>(opinion, kCentroids)] != nullptr;
}

void Panel::Judge(const Rows& row, Verdict& verdict) const {
  transform_.Apply(row, verdict.standard.Reuse(1, transform_.columns()));
  const View<double> opinions = verdict.opinions.Reuse(kSteadyOpinions, classes());
  std::ranges::fill(verdict.opinions.values(), 0);

  // Jeffreys' prior, as the model's own.
  const std::span<double> log_priors = opinions[kPriors];
  const double total = kernels::AbsoluteSum(class_weights()) + static_cast<double>(classes()) / 2;
  for (std::size_t k = 0; k < classes(); ++k) log_priors[k] = (class_weights()[k] + 0.5) / total;
  kernels::Log(log_priors);

  for (const Seat seat : kExpertSeats) {
    if (!experts_[seat]) continue;
    const std::size_t count = seat == kCentroids ? Centroids::kOpinions : 1;
    experts_[seat]->Score({row, verdict.standard}, log_priors, opinions.Rows(seat, count));
  }
  forest_.Score(row, opinions.Rows(kForest, Forest::kOpinions));

  Normalise(opinions);
  Squash(verdict.opinions.values());

  // Experts take a guess for a value, so they are drawn towards the priors.
  const double guessed = transform_.GuessedShare(row);
  for (std::size_t i = 0; guessed > 0 && i < kForest; ++i) {
    if (i != kFamilies && Has(i)) kernels::MoveTowards(opinions[kPriors], guessed, opinions[i]);
  }

  verdict.pooled.resize(classes());
  combiner_.Pool(opinions, verdict.pooled);
}

void Panel::Learn(const Schema& schema, const Rows& event, Labels labels, ConstView standard) {
  extent_.Add(event.Slice(0, 1));
  for (std::size_t part = 0; part < event.size(); ++part) {
    const Example example = ExampleAt(event, labels, part);
    reservoir_.Add(example);
    forest_.Count(example);
    for (const std::unique_ptr<Expert>& expert : experts_) {
      if (expert) expert->Learn({example.row, standard}, labels.Rows(part, 1));
    }
  }

  forest_.Tend(reservoir_);
  if (IsDueForFounding()) Found(schema);
}

bool Panel::IsDueForFounding() {
  const std::size_t admitted = reservoir_.admitted();
  const std::size_t interval = std::min(3 * admitted_at_check_, 3 * Reservoir::kCapacity / 4);
  const bool is_outgrown = classes() >= 2 * std::max<std::size_t>(classes_at_founding_, 16);
  if (admitted < admitted_at_check_ + interval && !is_outgrown) return false;

  admitted_at_check_ = admitted;
  return rows() <= Reservoir::kCapacity || is_outgrown || HasMoved();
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
  KeptRows sample = reservoir_.kept();
  sample.ScaleClasses(reservoir_.Factors());
  transform_ = Transform(sample.Thinned(kRowsToTransformBy));
  const Matrix standard = transform_.Apply(sample.rows());
  classes_at_founding_ = classes();

  for (const Seat seat : kExpertSeats) {
    std::unique_ptr<Expert>& expert = experts_[seat];
    if (!Affords(seat, transform_, classes())) {
      expert.reset();
    } else if (seat != kFamilies || !expert) {  // That one takes no transform.
      expert = MakeExpert(seat, transform_, sample, schema, classes());
      expert->Learn({sample.rows(), standard}, sample.labels());
    }
  }
}

void Panel::Unlearn(const Example& example) {
  reservoir_.Remove(example);
  forest_.Count({example.row, example.k, -example.weight});
  const Matrix standard = transform_.Apply(example.row);
  for (const std::unique_ptr<Expert>& expert : experts_) {
    if (expert) expert->Unlearn({example.row, standard}, example.k, example.weight);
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
  const Indices founding = arrays.TakeCounts("founding", {shape.classes, kMostRows});
  classes_at_founding_ = founding[0];
  admitted_at_check_ = founding[1];

  for (const Seat seat : kExpertSeats) {
    LoadPart(PrefixOf(seat), arrays, [&](Arrays& own) {
      if (own.all().empty()) return;
      Require(seat == kFamilies || transform_.columns() > 0);
      experts_[seat] = LoadExpert(seat, transform_, schema, shape.classes, own);
    });
  }
}

}  // namespace efda
