#include "engine/quality/scorecard.h"

#include <array>

#include "base/limits.h"

namespace efda {
namespace {

constexpr std::size_t kPoints = 200;
constexpr std::size_t kMarks = 3;
constexpr std::size_t kEntryFields = 13;

enum Running : std::uint8_t { kEvents, kTime, kKnown, kLoss, kAnswered, kRight };

template <typename Entry, typename Visit>
void ForEachField(Entry& entry, Visit visit) {
  auto& verdict = entry.verdict;
  std::size_t field = 0;
  const auto visit_all = [&](auto&... fields) { (visit(field++, fields), ...); };
  visit_all(entry.number, verdict.weight, verdict.loss, verdict.squared_error, verdict.confidence,
            verdict.truth, verdict.decided, verdict.rank, verdict.is_first, verdict.is_known,
            verdict.top_is_right, verdict.majority_is_right, verdict.last_is_right);
}

std::string MarkPrefix(std::size_t i) { return "scorecard/mark/" + std::to_string(i) + "/"; }

void Move(const Places& classes, std::int32_t& k) {
  if (k >= 0) k = classes[static_cast<std::size_t>(k)];
}

}  // namespace

// Comes before the verdicts are counted, so it works on a copy of their classes' weights.
void Scorecard::FollowBaselines(std::span<Verdict> verdicts, bool judges_them,
                                std::vector<Baselines>* after) {
  thread_local std::vector<double> weights;
  for (const Verdict& verdict : verdicts) {
    if (verdict.truth < 0) return;
    const auto k = static_cast<std::size_t>(verdict.truth);
    if (k >= weights.size()) weights.resize(k + 1);
    weights[k] = overall_.class_weight(k);
  }

  std::int32_t majority = majority_;
  std::int32_t last = last_;
  double most = overall_.class_weight(static_cast<std::size_t>(majority));
  for (Verdict& verdict : verdicts) {
    if (judges_them) {
      verdict.majority_is_right = majority == verdict.truth;
      verdict.last_is_right = last == verdict.truth;
    }
    last = verdict.truth;
    const double weight = weights[static_cast<std::size_t>(last)] += verdict.weight;
    majority += static_cast<std::int32_t>(weight > most) * (last - majority);  // Without a branch.
    most = std::max(most, weight);
    if (after != nullptr) after->push_back({majority, last});
  }
  majority_ = majority;
  last_ = last;
}

void Scorecard::Count(std::span<const Verdict> verdicts) {
  overall_.Add(verdicts);
  if (recent_.size() < kRecent) recent_.resize(std::min(recent_.size() + verdicts.size(), kRecent));

  std::uint64_t judged = judged_;
  std::size_t next = next_;
  for (const Verdict& verdict : verdicts) {
    judged += verdict.is_first ? 1 : 0;
    recent_[next].number = judged;
    recent_[next].verdict = verdict;
    if (++next == kRecent) next = 0;
  }
  judged_ = judged;
  next_ = next;
}

double Scorecard::Judge(const Served& served, const kernels::Labels& label, double now) {
  double weight = 0;
  double loss = 0;
  for (std::size_t part = 0; part < label.classes.size(); ++part) {
    Verdict verdict = Verdict::Of(served, label, part);
    FollowBaselines({&verdict, 1}, /*judges_them=*/false);
    Count({&verdict, 1});
    if (!verdict.is_known) continue;
    weight += verdict.weight;
    loss += verdict.weight * verdict.loss;
  }
  if (judged_ >= next_point_) AddPoint(now);
  if (judged_ % kRecent == 0) MoveMarks();
  return loss / weight;
}

void Scorecard::Judge(const Scored& scored, const kernels::Labels& labels, double now,
                      std::vector<double>& losses, std::vector<Baselines>* baselines) {
  std::span<Verdict> verdicts = Verdict::OfAll(scored, labels);
  losses.resize(losses.size() + verdicts.size());
  std::ranges::transform(verdicts, losses.end() - std::ssize(verdicts), [](const Verdict& verdict) {
    return verdict.is_known ? verdict.loss : NAN;
  });

  FollowBaselines(verdicts, /*judges_them=*/true, baselines);
  while (!verdicts.empty()) {
    const std::uint64_t until_point = std::max(next_point_, judged_ + 1) - judged_;
    const std::size_t count = std::min({until_point, kRecent - judged_ % kRecent, verdicts.size()});
    Count(verdicts.first(count));
    if (judged_ >= next_point_) AddPoint(now);
    if (judged_ % kRecent == 0) MoveMarks();
    verdicts = verdicts.subspan(count);
  }
}

void Scorecard::Revoke(const Served& served, const kernels::Labels& label, std::uint64_t number) {
  if (number <= cleared_) return;
  for (std::size_t part = 0; part < label.classes.size(); ++part) {
    const Verdict verdict = Verdict::Of(served, label, part);
    overall_.Add(verdict, -1);
    for (Mark& mark : marks_) {
      if (number <= mark.judged) mark.metrics.Add(verdict, -1);
    }
  }
  if (number + kRecent <= judged_) return;
  for (Entry& entry : recent_) {
    if (entry.number == number) entry.verdict = {.is_first = false};
  }
}

// Boyer and Moore's vote finds the class that most of the ring has, if one does.
bool Scorecard::IsRingEnough() const {
  const auto count = [this](std::int32_t k) {
    return static_cast<double>(
        std::ranges::count(recent_, k, [](const Entry& entry) { return entry.verdict.truth; }));
  };
  std::int32_t leader = kNone;
  for (int lead = 0; const Entry& entry : recent_) {
    leader = lead == 0 ? entry.verdict.truth : leader;
    lead += entry.verdict.truth == leader ? 1 : -1;
  }
  return leader == kNone || static_cast<double>(kRecent) - count(leader) >= kRecentRare;
}

void Scorecard::MoveMarks() {
  if (IsRingEnough()) return marks_.clear();
  if (!marks_.empty() &&
      overall_.RareEventsSince(marks_.back().metrics) < kRecentRare / (kMarks - 1)) {
    return;
  }
  if (marks_.size() == kMarks) marks_.erase(marks_.begin());
  marks_.push_back({judged_, overall_});
}

void Scorecard::AddPoint(double now) {
  const auto sum = [](double mean, double weight) { return weight > 0 ? mean * weight : 0; };
  const std::array totals{static_cast<double>(overall_.events()),
                          now,
                          overall_.known_weight(),
                          sum(overall_.Loss(), overall_.known_weight()),
                          overall_.answered_weight(),
                          sum(overall_.Accuracy(), overall_.answered_weight())};
  history_.Grow(history_.rows() + 1, totals.size());
  std::ranges::copy(totals, history_[history_.rows() - 1].begin());

  if (history_.rows() >= kPoints) {
    Indices kept;
    for (std::size_t row = 1; row < history_.rows(); row += 2) kept.push_back(row);
    history_ = PickRows(history_.view(), kept);
    period_ *= 2;
  }
  next_point_ = judged_ + period_;
}

std::vector<Scorecard::Point> Scorecard::History() const {
  std::vector<Point> points;
  for (std::size_t row = 0; row < history_.rows(); ++row) {
    const auto gain = [&](Running total) {
      return history_[row][total] - (row > 0 ? history_[row - 1][total] : 0);
    };
    const auto mean = [&](Running total, Running weight) {
      return gain(weight) > 0 ? std::max(gain(total) / gain(weight), 0.0) : NAN;
    };
    points.push_back({static_cast<std::uint64_t>(std::clamp(history_[row][kEvents], 0.0, 1e18)),
                      history_[row][kTime], mean(kLoss, kKnown),
                      std::min(mean(kRight, kAnswered), 1.0)});
  }
  return points;
}

Metrics Scorecard::Recent() const {
  if (!marks_.empty() && judged_ - marks_[0].judged > kRecent && !IsRingEnough()) {
    return overall_.Since(marks_[0].metrics);
  }

  Metrics metrics;
  for (const Entry& entry : recent_) metrics.Add(entry.verdict);
  return metrics;
}

Scorecard::Assessment Scorecard::Assess(const std::optional<Outlook>& outlook) const {
  Assessment assessment{overall_, Recent()};
  if (!outlook) return assessment;

  const std::size_t classes = outlook->awaited.size();
  double weight = 0;
  for (std::size_t k = 0; k < classes; ++k) weight += assessment.recent.class_weight(k);

  std::vector<double> awaited(classes);
  std::vector<double> fair(classes);
  for (std::size_t k = 0; k < classes; ++k) {
    const double own = assessment.recent.class_weight(k);
    if (own <= 0) continue;
    awaited[k] = std::max(outlook->awaited[k] / own, -1.0);
    fair[k] = outlook->recent[k] * weight / own;
  }
  assessment.overall.Merge(assessment.recent.Weighted(awaited, /*keeps_events=*/false),
                           SamePlaces(classes));
  assessment.recent = assessment.recent.Weighted(fair, /*keeps_events=*/true);
  return assessment;
}

void Scorecard::Regroup(const Places& classes) {
  overall_.Regroup(classes);
  for (Mark& mark : marks_) mark.metrics.Regroup(classes);
  Move(classes, majority_);
  Move(classes, last_);
  for (Entry& entry : recent_) {
    Move(classes, entry.verdict.truth);
    Move(classes, entry.verdict.decided);
    if (classes.size() > 1 && classes[1] != 1) entry.verdict.rank = kNone;
  }
}

void Scorecard::Abridge(std::size_t recent) {
  std::erase_if(recent_, [&](const Entry& entry) { return entry.number + recent <= judged_; });
  next_ = recent_.size() % kRecent;
  history_ = Matrix(0, history_.columns());
  if (!marks_.empty()) marks_.resize(1);
}

void Scorecard::Merge(const Scorecard& other, const Places& classes) {
  overall_.Merge(other.overall_, classes);
  judged_ += other.judged_;
  marks_.resize(std::min({marks_.size(), other.marks_.size(), std::size_t{1}}));
  for (Mark& mark : marks_) {
    mark.judged += other.marks_[0].judged;
    mark.metrics.Merge(other.marks_[0].metrics, classes);
  }

  for (Entry entry : other.recent_) {
    if (recent_.size() == kRecent) break;
    Verdict& verdict = entry.verdict;
    Move(classes, verdict.truth);
    Move(classes, verdict.decided);
    if (verdict.rank >= 0 && classes.size() > 1 && classes[0] + classes[1] != 1) {
      verdict.rank = kNone;
    } else if (verdict.rank >= 0 && classes[0] == 1) {
      verdict.rank = Verdict::kRanks - 1 - verdict.rank;
    }
    recent_.push_back(entry);
  }
  next_ = recent_.size() % kRecent;
}

void Scorecard::Clear() {
  const std::uint64_t judged = judged_;
  *this = {};
  judged_ = cleared_ = marks_[0].judged = judged;
  next_point_ = judged + period_;
}

void Scorecard::Save(Arrays& arrays) const {
  Matrix recent(recent_.size(), kEntryFields);
  for (std::size_t row = 0; row < recent_.size(); ++row) {
    ForEachField(recent_[row], [&](std::size_t field, auto value) {
      recent[row][field] = static_cast<double>(value);
    });
  }

  overall_.Save(arrays);
  arrays.PutCounts("scorecard/counts",
                   {recent_.size(), next_, history_.rows(), judged_, cleared_, next_point_, period_,
                    static_cast<std::size_t>(majority_ + 1), static_cast<std::size_t>(last_ + 1)});
  arrays.Put("scorecard/recent", std::move(recent));
  arrays.Put("scorecard/history", history_);

  for (std::size_t i = 0; i < marks_.size(); ++i) {
    Arrays mark;
    mark.PutCounts("judged", {marks_[i].judged});
    marks_[i].metrics.Save(mark);
    arrays.PutAll(MarkPrefix(i), std::move(mark));
  }
}

void Scorecard::Load(std::size_t classes, Arrays& arrays) {
  overall_.Load(classes, arrays);
  const Indices counts = arrays.TakeCounts(
      "scorecard/counts", {kRecent, kRecent - 1, kPoints, limits::kCount, limits::kCount,
                           limits::kCount, limits::kCount, classes, classes});
  recent_.resize(counts[0]);
  next_ = counts[0] < kRecent ? counts[0] : counts[1];
  history_ = arrays.Take("scorecard/history", counts[2], history_.columns());
  judged_ = counts[3];
  cleared_ = counts[4];
  next_point_ = counts[5];
  period_ = counts[6];
  majority_ = static_cast<std::int32_t>(counts[7]) - 1;
  last_ = static_cast<std::int32_t>(counts[8]) - 1;

  marks_.clear();
  while (marks_.size() < kMarks && arrays.Has(MarkPrefix(marks_.size()) + "judged")) {
    Arrays stored = arrays.TakeAll(MarkPrefix(marks_.size()));
    Mark& mark = marks_.emplace_back(Mark{stored.TakeCounts("judged", {judged_})[0]});
    mark.metrics.Load(classes, stored);
  }

  const Matrix recent = arrays.Take("scorecard/recent", recent_.size(), kEntryFields);
  const auto last_class = static_cast<std::int32_t>(classes) - 1;
  for (std::size_t row = 0; row < recent_.size(); ++row) {
    ForEachField(recent_[row], [&]<typename T>(std::size_t field, T& value) {
      constexpr auto kMost = static_cast<double>(std::numeric_limits<T>::max()) / 2;
      const double stored = recent[row][field];
      value = static_cast<T>(std::is_same_v<T, bool>
                                 ? stored
                                 : std::clamp(stored, std::is_signed_v<T> ? -kMost : 0, kMost));
    });

    Verdict& verdict = recent_[row].verdict;
    verdict.confidence = std::clamp(verdict.confidence, 0.0F, 2.0F);
    verdict.truth = std::min(verdict.truth, last_class);
    verdict.decided = std::min(verdict.decided, last_class);
    verdict.rank = std::min(verdict.rank, Verdict::kRanks - 1);
  }
}

}  // namespace efda
