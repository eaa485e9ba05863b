#include "learn/auto/rota.h"

#include <cmath>
#include <optional>

#include "learn/milestones.h"

namespace efda {
namespace {

// All in labels.
constexpr std::size_t kFirstCall = 256;
constexpr std::size_t kLongestSleep = 65'536;
constexpr std::size_t kShortestTrial = 256;
constexpr std::size_t kLongestTrial = 1024;
constexpr std::size_t kBetweenReviews = 64;

// An expert must be worth so many nats for each label, over at most so many labels. The combiner
// remembers few more.
constexpr double kNatsPerLabel = 5e-4;
constexpr std::size_t kMostLabels = 16'384;

}  // namespace

void Rota::StartAsleep(Combiner& combiner) {
  for (std::size_t post = 0; post < posts_.size(); ++post) {
    combiner.Mute(posts_[post]);
    asleep_.set(post);
  }
  next_call_ = kFirstCall;
  next_review_ = kFirstCall;
}

void Rota::Wake(Posts posts, Combiner& combiner) {
  for (std::size_t post = 0; post < posts_.size(); ++post) {
    if (posts[post] && asleep_[post]) combiner.Unmute(posts_[post]);
  }
  asleep_ &= ~posts;
}

void Rota::Call(Combiner& combiner) {
  Wake(asleep_, combiner);
  const std::size_t age = std::max(labels_, kFirstCall);
  next_call_ = age + std::min(3 * age, kLongestSleep);
  next_review_ = labels_ + std::clamp(labels_ / 4, kShortestTrial, kLongestTrial);
}

bool Rota::Dismiss(Posts needed, Combiner& combiner) {
  double least = chance_nats_ + kNatsPerLabel * static_cast<double>(std::min(labels_, kMostLabels));
  std::optional<std::size_t> idlest;
  for (std::size_t post = 0; post < posts_.size(); ++post) {
    const double worth = asleep_[post] || needed[post] ? HUGE_VAL : combiner.Worth(posts_[post]);
    if (worth < least) idlest = post;
    least = std::min(least, worth);
  }
  if (!idlest) return false;

  combiner.Mute(posts_[*idlest]);
  asleep_.set(*idlest);
  return true;
}

Rota::Posts Rota::Update(Posts needed, Combiner& combiner) {
  const Posts before = asleep_;
  if ((needed & asleep_).any()) Wake(needed, combiner);
  if (labels_ >= next_call_) Call(combiner);

  if (labels_ >= next_review_) {
    while (Dismiss(needed, combiner)) {
    }
    next_review_ = labels_ + std::clamp(labels_ / 16, kBetweenReviews, kLongestTrial);
  }
  return before ^ asleep_;
}

void Rota::Save(const std::string& prefix, Arrays& arrays) const {
  arrays.PutCounts(prefix + "rota", {asleep_.to_ulong(), labels_, next_call_, next_review_});
}

void Rota::Load(const std::string& prefix, Arrays& arrays) {
  const std::size_t all = (std::size_t{1} << posts_.size()) - 1;
  const Indices counts = arrays.TakeCounts(prefix + "rota", {all, kMostRows, kMostRows, kMostRows});
  asleep_ = counts[0];
  labels_ = counts[1];
  next_call_ = counts[2];
  next_review_ = counts[3];
}

}  // namespace efda
