#include "learn/auto/ensemble.h"

#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "learn/auto/stored.h"

namespace efda {
namespace {

// Where the opinions start that the live and the late combiner take.
constexpr std::size_t kSteady = 0;  // The steady answer, not squashed.
constexpr std::size_t kPanels = 1;  // How each panel's answer differs from that.
constexpr std::size_t kLeaders = kPanels + Succession::kRoles;  // Those behind the steady answer.
constexpr std::size_t kRecents = kLeaders + kSteadyOpinions;
constexpr std::size_t kHabits = kRecents + Recents::kOpinions;
constexpr std::size_t kTrends = kHabits + Habits::kOpinions;
constexpr std::size_t kOpinions = kTrends + Trends::kOpinions;

enum LivePost : std::uint8_t { kRecentsPost, kHabitsPost, kTrendsPost };
constexpr std::array<Combiner::Group, 3> kLivePosts{
    {{kRecents, Recents::kOpinions}, {kHabits, Habits::kOpinions}, {kTrends, Trends::kOpinions}}};

// A live weight may have either sign, so chance alone gives it some worth.
constexpr double kChanceNats = 0.3;

// Log posteriors are cut off here: in the steady answer, and where panels are compared.
constexpr double kLowestSteadyLog = -30;
constexpr double kLowestComparedLog = -6;

// In mean weights. No event counts for more with a combiner.
constexpr double kHeaviest = 4;
constexpr std::size_t kRowsInMeanWeight = 1000;

// Scaling the panels takes long, so it waits for a factor this small.
constexpr double kLeastFade = 0.85;

// How far from the steady answer a combiner may be expected to go.
struct Leeway {
  double of_steady;
  double of_recents;
};

std::vector<Combiner::Prior> PriorsFor(Leeway leeway) {
  std::vector<Combiner::Prior> priors(kOpinions, {.deviation = leeway.of_recents});
  priors[kSteady] = {.mean = 1, .deviation = leeway.of_steady};
  std::fill_n(&priors[kPanels], Succession::kRoles, Combiner::Prior{.deviation = 0.2});
  std::fill_n(&priors[kLeaders], kSteadyOpinions, Combiner::Prior{.deviation = 0.05});
  return priors;
}

std::vector<std::string> OpinionNames() {
  std::vector<std::string> names{"steady answer"};
  for (const std::string& role : Succession::RoleNames()) names.push_back(role + " panel");
  std::ranges::copy(SteadyNames(), std::back_inserter(names));
  names.insert(names.end(),
               {"recent means", "recent rows", "recent rows narrow", "latest rows", "successions",
                "durations", "recent shares", "trends", "trends sharp"});
  return names;
}

// A later panel may never have had a row.
bool IsKnownToHave(Succession::Role role, const Panel& panel, const Rows& row) {
  if (role == Succession::kWhole) return true;
  const Rows kept = panel.sample().rows();
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (AreSame(kept.Slice(i, 1), row)) return true;
  }
  return false;
}

// The part of an event that has the most weight.
Example LargestOf(const Rows& event, Labels labels) {
  const auto largest = std::ranges::max_element(labels.weights) - labels.weights.begin();
  return ExampleAt(event, labels, static_cast<std::size_t>(largest));
}

}  // namespace

Ensemble::Ensemble()
    : live_(PriorsFor({.of_steady = 0.1, .of_recents = 0.2}), {.wander = 1e-4}),
      late_(PriorsFor({.of_steady = 0.2, .of_recents = 0.03}), {.wander = 1e-5}),
      rota_(kLivePosts, kChanceNats) {
  rota_.StartAsleep(live_);
}

void Ensemble::Grow(const Schema& schema, std::size_t classes) {
  AddFeaturesOf(schema, features_);
  if (std::exchange(classes_, classes) != classes) hearing_.row.Clear();

  succession_.Grow(features_, classes);
  recents_.Grow(classes);
  habits_.Grow(classes);
  trends_.Grow(schema.shape().numbers, classes);
  runs_.Grow(classes);
}

Shape Ensemble::shape() const {
  Shape shape = features_.shape();
  shape.classes = classes_;
  return shape;
}

bool Ensemble::UsesTrends() const { return Trends::IsAffordable(shape()) && habits_.Persist(); }

bool Ensemble::IsLive() const { return rota_.awake() > 0 || succession_.HasSeveral(); }

void Ensemble::HearPanels(const Rows& row, View<double> opinions) const {
  Succession::Verdicts& verdicts = hearing_.verdicts;
  succession_.ForEach(
      [&](Succession::Role role, const Panel& panel) { panel.Judge(row, verdicts[role]); });

  const Panel::Verdict& steady = verdicts[succession_.RoleFor(row)];
  std::ranges::copy(steady.opinions.values(), opinions[kLeaders].data());
  for (std::size_t k = 0; k < classes_; ++k) {
    opinions[kSteady][k] = std::max(steady.pooled[k], kLowestSteadyLog);
    succession_.ForEach([&](Succession::Role role, const Panel& /*panel*/) {
      opinions[kPanels + role][k] = std::max(verdicts[role].pooled[k], kLowestComparedLog) -
                                    std::max(steady.pooled[k], kLowestComparedLog);
    });
  }
}

void Ensemble::HearLive(const Rows& row, View<double> opinions) const {
  if (rota_.IsAwake(kRecentsPost)) {
    recents_.Score(row, hearing_.recent_standard, opinions.Rows(kRecents, Recents::kOpinions));
  }
  if (rota_.IsAwake(kHabitsPost)) habits_.Score(opinions.Rows(kHabits, Habits::kOpinions));
  if (rota_.IsAwake(kTrendsPost) && UsesTrends()) {
    hearing_.trend_cells = trends_.Score(row, opinions.Rows(kTrends, Trends::kOpinions));
  }
  Squash(opinions.Rows(kRecents, kOpinions - kRecents));
}

const Ensemble::Hearing& Ensemble::Hear(const Rows& row) const {
  if (hearing_.row.size() > 0 && AreSame(hearing_.row.rows(), row)) return hearing_;

  const View<double> opinions = hearing_.opinions.Reuse(kOpinions, classes_);
  std::ranges::fill(hearing_.opinions.values(), 0);
  HearPanels(row, opinions);
  if (IsLive()) HearLive(row, opinions);
  hearing_.row.Put(0, {row});
  return hearing_;
}

void Ensemble::Answer(const Rows& row, std::span<double> log_posterior) const {
  thread_local Panel::Verdict verdict;
  succession_.panel(succession_.RoleFor(row))->Judge(row, verdict);
  std::ranges::copy(verdict.pooled, log_posterior.begin());
}

void Ensemble::Forecast(const Rows& row, std::span<double> log_posterior) const {
  const Pace::Labels labels = pace_.labels();
  if (labels == Pace::Labels::kAbsent) return Answer(row, log_posterior);
  if (!IsLive()) {
    std::ranges::copy(Hear(row).verdicts[Succession::kWhole].pooled, log_posterior.begin());
    return;
  }
  (labels == Pace::Labels::kInStep ? live_ : late_).Pool(Hear(row).opinions, log_posterior);
}

void Ensemble::Serve(const Rows& row, bool awaits_label) {
  pace_.Serve(row);
  if (awaits_label && pace_.Await()) pace_.Keep(Hear(row).opinions);
}

void Ensemble::WeighPanels(const Hearing& hearing, std::size_t k, double weight) {
  Succession::Losses losses{};
  succession_.ForEach([&](Succession::Role role, Panel& panel) {
    if (panel.class_weights()[k] > 0) panel.Weigh(hearing.verdicts[role], k, weight);
    losses[role] = -hearing.verdicts[role].pooled[k];
  });
  const double recent = hearing.opinions[kRecents + Recents::kWindow][k];
  succession_.Watch(losses, rota_.IsAwake(kRecentsPost) ? -Unsquashed(recent) : HUGE_VAL, weight);
}

void Ensemble::Weigh(const Hearing& hearing, const Rows& event, Labels labels) {
  const double total = kernels::AbsoluteSum(labels.weights);
  mean_weight_ +=
      (total - mean_weight_) / static_cast<double>(std::min(whole().rows() + 1, kRowsInMeanWeight));
  const double unit = std::max(mean_weight_, total / kHeaviest);

  const std::optional<Matrix> served = pace_.Answer(event.Slice(0, 1));
  const bool is_telling = runs_.IsTelling(LargestOf(event, labels).k, whole().class_weights());
  for (std::size_t part = 0; part < event.size() && classes_ > 1; ++part) {
    const auto k = static_cast<std::size_t>(labels.classes[part]);
    const double share = labels.weights[part] / unit;
    if (weight(k) == 0) continue;  // No expert could have known.

    rota_.CountLabel();
    if (is_telling) WeighPanels(hearing, k, share);
    if (!IsLive()) continue;

    live_.Learn(hearing.opinions, k, share);
    if (served && served->columns() > std::max<std::size_t>(k, 1)) late_.Learn(*served, k, share);
  }
}

Labels Ensemble::Unfaded(Labels labels) const {
  thread_local std::vector<double> weights;
  weights.resize(labels.classes.size());
  for (std::size_t row = 0; row < weights.size(); ++row) weights[row] = labels.weight(row) / fade_;
  return {labels.classes, weights};
}

void Ensemble::Learn(const Rows& event, Labels labels) {
  labels = Unfaded(labels);
  const Example largest = LargestOf(event, labels);
  const Hearing& hearing = Hear(largest.row);
  Weigh(hearing, event, labels);
  succession_.WatchFeatures(largest.row);

  succession_.ForEach([&](Succession::Role role, Panel& panel) {
    panel.Learn(features_, event, labels, hearing.verdicts[role].position);
  });
  succession_.Decide(features_, classes_);

  TeachLive(largest, hearing);
  FollowRota();
  hearing_.row.Clear();
}

void Ensemble::TeachLive(const Example& example, const Hearing& hearing) {
  rota_.IsAwake(kRecentsPost) ? recents_.Learn(example, hearing.recent_standard)
                              : recents_.Keep(example);
  if (UsesTrends()) {
    trends_.Keep(example);
    if (rota_.IsAwake(kTrendsPost)) trends_.Learn(hearing.trend_cells, example.k);
  }
  trends_.Follow(example);
  habits_.Learn(example.k);
}

void Ensemble::FollowRota() {
  Rota::Posts needed;
  needed[kRecentsPost] = succession_.SuspectsChange();
  needed[kHabitsPost] = habits_.Persist();

  const Rota::Posts changed = rota_.Update(needed, live_);
  if (changed[kRecentsPost] && rota_.IsAwake(kRecentsPost)) recents_.Wake();
  if (changed[kTrendsPost] && !rota_.IsAwake(kTrendsPost)) trends_.Sleep();
}

void Ensemble::Amend(const Rows& event, Labels labels) {
  const Rows row = event.Slice(0, 1);
  succession_.ForEach([&](Succession::Role role, Panel& panel) {
    if (!IsKnownToHave(role, panel, row)) return;
    Panel::Position position;
    panel.Locate(row, position);
    panel.Learn(features_, event, Unfaded(labels), position);
  });
  hearing_.row.Clear();
}

void Ensemble::Unlearn(const Example& example) {
  succession_.ForEach([&](Succession::Role role, Panel& panel) {
    if (!IsKnownToHave(role, panel, example.row)) return;
    panel.Unlearn({example.row, example.k, example.weight / fade_});
  });
  recents_.Unlearn(example);
  hearing_.row.Clear();
}

void Ensemble::Scale(double factor) {
  fade_ = std::max(fade_ * factor, kLeastWeight);
  if (fade_ > kLeastFade) return;

  succession_.ForEach([this](Succession::Role /*role*/, Panel& panel) { panel.Scale(fade_); });
  fade_ = 1;
  hearing_.row.Clear();
}

// What rests on the sequence of labels starts again.
void Ensemble::Regroup(const Places& classes) {
  succession_.ForEach([&](Succession::Role /*role*/, Panel& panel) { panel.Regroup(classes); });
  recents_.Regroup(classes);
  pace_.DropOpinions();
  habits_ = {};
  trends_ = {};
  runs_ = {};
  hearing_.row.Clear();
  Grow(features_, CountOf(classes));
}

// An expert that is left out has no weight.
Table Ensemble::Weights() const {
  const Panel& leader = *succession_.panel(succession_.leader());
  Table table{
      "expert_weights", {}, OpinionNames(), {"steady", "live", "late"}, Matrix(kOpinions, 3, NAN)};

  for (std::size_t i = 0; i < kOpinions; ++i) {
    const bool is_leaders = i >= kLeaders && i < kRecents;
    if ((is_leaders && !leader.Has(i - kLeaders)) || (i >= kTrends && !UsesTrends())) continue;
    if (is_leaders) table.values[i][0] = leader.weights()[i - kLeaders];
    table.values[i][1] = live_.weights()[i];
    table.values[i][2] = late_.weights()[i];
  }
  return table;
}

std::string Ensemble::Sleepers() const {
  const std::vector<std::string> names = OpinionNames();
  const Panel& leader = *succession_.panel(succession_.leader());
  std::vector<std::string> sleepers;
  for (std::size_t i = 0; i < kSteadyOpinions; ++i) {
    if (leader.Has(i) && !leader.IsHeard(i)) sleepers.push_back(names[kLeaders + i]);
  }
  for (std::size_t post = 0; post < kLivePosts.size(); ++post) {
    const auto [first, count] = kLivePosts[post];
    if (!rota_.IsAwake(post)) std::copy_n(&names[first], count, std::back_inserter(sleepers));
  }
  return sleepers.empty() ? "none" : fmt::format("{}", fmt::join(sleepers, ", "));
}

double Ensemble::Workload() const {
  if (classes_ == 0) return 1;
  std::size_t posts = rota_.awake();
  succession_.ForEach(
      [&](Succession::Role /*role*/, const Panel& panel) { posts += panel.rota().awake(); });
  return static_cast<double>(posts) / kSteadyPosts.size();
}

void Ensemble::Describe(const Schema& schema, Tables& tables) const {
  constexpr std::array kServing{"live", "late", "steady"};
  tables.push_back({.name = "serving", .text = kServing[static_cast<std::size_t>(pace_.labels())]});
  tables.push_back(Weights());
  tables.push_back({.name = "asleep", .text = Sleepers()});
  succession_.Describe(tables);
  succession_.panel(succession_.leader())->transform().Describe(schema, tables);
  whole().DescribeFamilies(schema, tables);
}

void Ensemble::Save(Arrays& arrays) const {
  succession_.Save(shape(), arrays);
  SavePart("recents/", arrays, [this](Arrays& own) { recents_.Save(shape(), own); });
  SavePart("trends/", arrays, [this](Arrays& own) { trends_.Save(own); });
  habits_.Save(arrays);
  runs_.Save(arrays);
  pace_.Save(arrays);
  live_.Save("live/", arrays);
  late_.Save("late/", arrays);
  rota_.Save("live/", arrays);
  arrays.Put("scales", RowOf(std::array{mean_weight_, fade_}));
}

void Ensemble::Load(Arrays& arrays) {
  succession_.Load(features_, shape(), arrays);
  LoadPart("recents/", arrays, [this](Arrays& own) { recents_.Load(shape(), own); });
  LoadPart("trends/", arrays, [this](Arrays& own) { trends_.Load(own); });
  habits_.Load(arrays);
  runs_.Load(arrays);
  pace_.Load(kOpinions, classes_, arrays);
  live_.Load("live/", arrays);
  late_.Load("late/", arrays);
  rota_.Load("live/", arrays);

  const std::vector<double> scales = TakeWeights("scales", 2, arrays);
  mean_weight_ = scales[0];
  fade_ = scales[1];
  Require(fade_ > kLeastFade && fade_ <= 1);
}

}  // namespace efda
