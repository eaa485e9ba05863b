#include "learn/auto/experts/forest.h"

#include <cmath>
#include <numeric>

#include "learn/auto/random.h"

namespace efda {
namespace {

using kernels::kCuts;
using kernels::Member;
using kernels::Node;
using Members = std::span<Member>;

constexpr std::size_t kTrees = 24;
constexpr std::size_t kTreesOnTrial = 16;
constexpr std::size_t kDeepest = 28;

// A node is a leaf after so many draws of cuts that all leave its rows together.
constexpr std::size_t kDraws = 4;

// Cuts are compared on so many of a node's rows.
constexpr std::size_t kRowsToJudgeBy = 128;

// In rows: the weight that a node takes from the one that it was cut from.
constexpr float kInherited = 0.4F;

// The share of a posterior that is spread over all the classes, so that none is ruled out.
constexpr float kDoubt = 6e-4F;

// Leaves grow larger until a tree has about this many, or this many counts.
constexpr double kMostLeaves = 2048;
constexpr double kMostCounts = 65'536;

// Few classes would leave much of a group unused.
std::size_t WidthFor(std::size_t classes) {
  return classes < 2 * kGroup ? classes : InWholeGroups(classes);
}

// With spare rows, so that the last leaf can be read in whole groups.
std::size_t RowsFor(std::size_t leaves, std::size_t width) { return leaves + kGroup / width + 1; }

// The members of class k, of which there is one. It has no branch that depends on them.
Members OfClass(Members members, std::uint32_t k) {
  std::size_t first = 0;
  std::size_t last = 0;
  for (std::size_t count = members.size(); count > 1; count -= count / 2) {
    const std::size_t half = count / 2;
    first += half * static_cast<std::size_t>(members[first + half - 1].k < k);
    last += half * static_cast<std::size_t>(members[last + half].k <= k);
  }
  return members.subspan(first, last + 1 - first);
}

}  // namespace

// A node's members stay in the order of their classes.
class Forest::Grower {
 public:
  Grower(Forest& forest, ConstBlock columns, std::vector<Member> members)
      : forest_(forest),
        random_(members.size()),
        columns_(columns),
        lanes_(std::max(InWholeGroups(columns.rows), kCuts)),
        rows_(columns.columns, lanes_.size()),
        tries_(static_cast<std::size_t>(1 + 3 * std::sqrt(columns.rows))),
        members_(std::move(members)),
        others_(members_.size()),
        weights_(kDeepest + 1, InWholeGroups(forest.shares_.columns())) {
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      lanes_[lane] = static_cast<std::uint32_t>(lane % columns.rows);
      if (lane < columns.rows) std::swap(lanes_[lane], lanes_[random_.Below(lane + 1)]);
    }
    for (const Member& member : members_) {
      std::ranges::transform(lanes_, rows_[member.row].begin(),
                             [&](std::uint32_t column) { return columns[column][member.row]; });
    }
    std::ranges::stable_sort(members_, {}, &Member::k);
  }

  void GrowTree() {
    const std::size_t before = forest_.totals_.size();
    std::vector<Member> members = members_;
    forest_.roots_.push_back(static_cast<std::uint32_t>(forest_.nodes_.size()));
    forest_.nodes_.emplace_back();
    GrowNode(forest_.roots_.back(), members, others_, 0);

    const double most =
        std::min(kMostLeaves, kMostCounts / static_cast<double>(weights_.columns()));
    fewest_to_cut_ *= std::max(static_cast<double>(forest_.totals_.size() - before) / most, 1.0);
  }

  // Leaves the forest without spare room.
  void Finish() {
    const std::size_t width = forest_.shares_.columns();
    forest_.shares_ = Grid<float>(RowsFor(forest_.totals_.size(), width), width);
    std::ranges::copy(shares_, forest_.shares_.values().begin());
    forest_.nodes_.shrink_to_fit();
    forest_.totals_.shrink_to_fit();
  }

 private:
  // Leaves in its depth's row the classes' shares among every `step`-th member, and a little of the
  // shares one level up. Returns the weight behind them.
  float Count(Members members, std::size_t step, std::size_t depth) {
    const std::span<float> shares = weights_[depth];
    float total = depth > 0 ? kInherited : 0;
    std::ranges::transform(weights_[depth - (depth > 0 ? 1 : 0)], shares.begin(),
                           [=](float share) { return total * share; });

    for (std::size_t i = 0; i < members.size(); i += step) {
      shares[members[i].k] += members[i].weight;
      total += members[i].weight;
    }
    for (const float factor = 1 / total; float& share : shares) share *= factor;
    return total;
  }

  // `scratch` is as long as the members, and both are overwritten.
  void GrowNode(std::uint32_t node, Members members, Members scratch, std::size_t depth) {
    std::vector<Node>& nodes = forest_.nodes_;
    const bool may_cut = static_cast<double>(members.size()) >= fewest_to_cut_ &&
                         depth < kDeepest && members.front().k != members.back().k;

    for (std::size_t draw = 0; may_cut && draw < kDraws; ++draw) {
      Node cut = DrawCut(members);
      if (std::isnan(cut.threshold)) continue;

      Count(members, 1 + members.size() / 16, depth);
      const std::size_t below = Partition(cut, members, scratch);
      const std::size_t above = members.size() - below;
      const std::uint32_t next = cut.next = static_cast<std::uint32_t>(nodes.size());
      nodes[node] = cut;
      nodes.resize(next + 2);
      GrowNode(next, members.first(below), scratch.subspan(above), depth + 1);
      return GrowNode(next + 1, scratch.first(above), members.subspan(below), depth + 1);
    }

    const std::size_t leaf = forest_.totals_.size();
    nodes[node] = Node::Leaf(node, leaf);
    forest_.totals_.push_back(Count(members, 1, depth));
    const std::span<const float> shares = weights_[depth].first(forest_.shares_.columns());
    shares_.insert(shares_.end(), shares.begin(), shares.end());
  }

  // Each cut runs between two members of different classes. The threshold is NaN if none parts
  // them.
  Node DrawCut(Members members) {
    const Member& one = members[random_.Below(members.size())];
    const Members same = OfClass(members, one.k);
    const std::size_t place = random_.Below(members.size() - same.size());
    const Member& other =
        members[place + (std::cmp_less(place, same.begin() - members.begin()) ? 0 : same.size())];

    const std::size_t groups = rows_.columns() / kGroup;
    const std::size_t group = random_.Below(groups);
    const std::size_t second = group + 1 + random_.Below(groups - 1);
    kernels::Cuts cuts{{kGroup * group, kGroup * (second < groups ? second : second - groups)}};
    for (std::size_t half = 0; half < cuts.firsts.size(); ++half) {
      const auto steps = std::bit_cast<std::array<std::uint8_t, kGroup>>(random_.Bits());
      const float* from = &rows_[one.row][cuts.firsts[half]];
      const float* to = &rows_[other.row][cuts.firsts[half]];
      for (std::size_t i = 0; i < kGroup; ++i) {
        cuts.thresholds[half * kGroup + i] =
            from[i] + (to[i] - from[i]) * static_cast<float>(steps[i] + 3) / 261;
      }
    }

    const std::array purities =
        kernels::Purities(rows_, members, 1 + (members.size() - 1) / kRowsToJudgeBy, cuts);
    const std::size_t start = random_.Below(kCuts);
    std::size_t best = start;
    float best_purity = 0;
    for (std::size_t i = 0, tried = 0; i < kCuts && tried < tries_; ++i) {
      const std::size_t cut = (start + i) % kCuts;
      tried += static_cast<std::size_t>(purities[cut] > 0);
      best = purities[cut] > best_purity ? cut : best;
      best_purity = std::max(best_purity, 1.00001F * purities[cut]);  // Ties survive roundings.
    }
    return {best_purity > 0 ? cuts.thresholds[best] : NAN,
            lanes_[cuts.firsts[best / kGroup] + best % kGroup]};
  }

  // Puts first, and counts, the members that the cut keeps below. The rest go to the start of
  // `others`. Both parts keep their order.
  std::size_t Partition(const Node& cut, Members members, Members others) {
    const float* values = columns_[cut.column].data();
    const float threshold = cut.threshold;
    std::size_t below = 0;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const Member member = members[i];
      members[below] = others[i - below] = member;
      below += static_cast<std::size_t>(values[member.row] <= threshold);
    }
    return below;
  }

  Forest& forest_;
  SplitMix64 random_;
  ConstBlock columns_;
  std::vector<std::uint32_t> lanes_;  // The columns, shuffled into whole groups.
  Grid<float> rows_;                  // Events x lanes.
  std::size_t tries_;
  double fewest_to_cut_ = 3;
  std::vector<Member> members_;
  std::vector<Member> others_;  // Scratch space for Partition().
  Grid<float> weights_;         // Of the nodes on the way to the one at hand.
  std::vector<float> shares_;   // Of the leaves so far.
};

Forest::Forest(ConstBlock columns, std::span<const std::int32_t> labels,
               std::span<const float> weights, std::size_t trees)
    : shares_(0, WidthFor(static_cast<std::size_t>(std::ranges::max(labels)) + 1)) {
  std::vector<Member> members;
  for (std::uint32_t row = 0; row < labels.size(); ++row) {
    if (labels[row] >= 0)
      members.push_back({row, static_cast<std::uint32_t>(labels[row]), weights[row]});
  }

  Grower grower(*this, columns, std::move(members));
  while (roots_.size() < trees) grower.GrowTree();
  grower.Finish();
}

Grid<std::uint32_t> Forest::LeavesOf(ConstBlock columns) const {
  Grid<std::uint32_t> leaves(roots_.size(), columns.columns);
  for (std::size_t tree = 0; tree < roots_.size(); ++tree) {
    kernels::FindLeaves(nodes_, roots_[tree], columns, leaves[tree]);
  }
  return leaves;
}

void Forest::Add(const Inputs& inputs, Labels labels, std::size_t classes) {
  shares_.Grow(shares_.rows(), WidthFor(classes));
  const Grid<std::uint32_t> leaves = LeavesOf(inputs.columns);

  for (std::size_t event = 0; event < labels.classes.size(); ++event) {
    const auto k = static_cast<std::size_t>(labels.classes[event]);
    for (std::size_t tree = 0; tree < roots_.size(); ++tree) {
      const std::span<float> shares = shares_[leaves[tree][event]];
      float& total = totals_[leaves[tree][event]];

      // No more is taken back than is there, and a little is left.
      const float weight =
          std::max(static_cast<float>(labels.weight(event)), -0.99F * shares[k] * total);
      const float kept = total / (total + weight);
      for (float& share : shares) share *= kept;
      shares[k] = std::max(shares[k] + 1 - kept, 0.0F);
      total += weight;
    }
  }
}

void Forest::Score(const Inputs& inputs, std::span<const float> /*log_priors*/,
                   Block scores) const {
  Grid<float> sums(scores.columns, InWholeGroups(shares_.columns()));
  Grid<float> roots(sums.rows(), sums.columns());
  kernels::SumLeaves(shares_, LeavesOf(inputs.columns), sums.view(), roots.view());

  const std::size_t classes = scores.rows / kOutputs;
  const float mean = 1 / static_cast<float>(roots_.size());
  const float doubt = kDoubt / static_cast<float>(classes);
  for (std::size_t k = 0; k < classes; ++k) {
    for (std::size_t event = 0; event < scores.columns; ++event) {
      const float root = mean * roots[event][k];
      scores[k][event] = mean * sums[event][k] + doubt;
      scores[classes + k][event] = root * root + doubt;
    }
  }
  kernels::Log(scores);
}

std::unique_ptr<Expert> MakeForest(const Material& material) {
  return std::make_unique<Forest>(material.columns, material.training.labels,
                                  material.training.weights,
                                  material.is_trial ? kTreesOnTrial : kTrees);
}

// Its cuts are drawn from few columns at a time, so it does better with the strongest than with
// very many.
ExpertCost ForestCost(const Size& size) {
  if (size.columns > 128) return {};
  return {600 + 30 * size.classes, size.rows * (1000 + 4 * size.classes)};
}

}  // namespace efda
