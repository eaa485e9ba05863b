// How a tree is grown. A node's rows stay in the order of their classes, so that a cut is judged by
// one running count.
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "learn/auto/tree.h"

namespace efda {
namespace {

using Node = Tree::Node;

struct Member {
  std::uint32_t row = 0;
  std::uint32_t k = 0;
};

using Members = std::span<Member>;

// Cuts are compared on so many of a cell's rows.
constexpr std::size_t kRowsToJudgeBy = 128;
constexpr std::size_t kFewestToCut = 4;
constexpr std::size_t kDeepest = 40;

// In rows: the weight that a cell takes from the one that it was cut from.
constexpr double kInherited = 0.6;

// Cells x classes stays within about this.
constexpr std::size_t kMostCounts = 8192;

bool Differ(double one, double other) {
  return one != other && !(std::isnan(one) && std::isnan(other));
}

// Calls `use` with a function that tells whether the cut holds for a row.
template <typename Use>
auto WithTest(const Node& cut, const Rows& rows, Use use) {
  const double value = cut.value;
  if (cut.test == Tree::kLevel) {
    const View<const std::int32_t> levels = rows.levels.Columns(cut.feature, 1);
    const auto level = static_cast<std::int32_t>(value);
    return use([=](std::size_t row) { return levels[row][0] == level; });
  }

  const ConstView numbers = rows.numbers.Columns(cut.feature, 1);
  if (cut.test == Tree::kBelow)
    return use([=](std::size_t row) { return numbers[row][0] < value; });
  return use([=](std::size_t row) { return !(numbers[row][0] >= value); });
}

// Those that vary, as cuts without values.
std::vector<Node> VaryingFeatures(const Rows& rows) {
  const auto varies = [](auto values, std::size_t j) {
    for (std::size_t row = 1; row < values.rows; ++row) {
      if (Differ(values[row][j], values[0][j])) return true;
    }
    return false;
  };

  std::vector<Node> features;
  for (std::size_t j = 0; j < rows.numbers.columns; ++j) {
    if (!varies(rows.numbers, j)) continue;
    features.push_back({Tree::kBelow, static_cast<std::uint16_t>(j)});
  }
  for (std::size_t j = 0; j < rows.levels.columns; ++j) {
    if (!varies(rows.levels, j)) continue;
    features.push_back({Tree::kLevel, static_cast<std::uint16_t>(j)});
  }
  return features;
}

std::vector<Member> ByClass(std::span<const std::int32_t> labels, std::size_t classes) {
  Indices places(classes);
  for (const std::int32_t k : labels) ++places[static_cast<std::size_t>(k)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});

  std::vector<Member> members(labels.size());
  for (std::uint32_t row = 0; row < labels.size(); ++row) {
    const auto k = static_cast<std::uint32_t>(labels[row]);
    members[places[k]++] = {row, k};
  }
  return members;
}

// Chooses the best of a few random cuts, each of which runs between two rows of different classes.
class Cutter {
 public:
  Cutter(const Rows& rows, std::size_t classes, Dice dice)
      : rows_(rows),
        features_(VaryingFeatures(rows)),
        tries_(static_cast<std::size_t>(1 + 3 * std::sqrt(static_cast<double>(features_.size())))),
        dice_(dice),
        runs_(classes),
        ends_(classes + 1) {}

  // For rows of two classes or more.
  std::optional<Node> Choose(Members members) {
    if (features_.empty()) return std::nullopt;
    Survey(members);

    std::optional<Node> best;
    double best_purity = 0;
    const std::size_t tries = std::min(tries_, 1 + members.size() / 2);
    for (std::size_t draws = 0, tried = 0; tried < tries && draws < 4 * tries_; ++draws) {
      const std::optional<Node> cut = Draw(members);
      if (!cut) continue;
      ++tried;
      const double purity = Purity(*cut);
      if (purity <= best_purity) continue;
      best = cut;
      best_purity = purity;
    }

    // Rows that lack the number go the way of a random one.
    if (best && best->test == Tree::kBelow &&
        rows_.numbers[members[dice_.Below(members.size())].row][best->feature] < best->value) {
      best->test = Tree::kBelowOrMissing;
    }
    return best;
  }

 private:
  // One class's places among a node's members.
  struct Run {
    std::size_t first = 0;
    std::size_t size = 0;
  };

  // Finds the classes' runs, and picks the rows to judge by.
  void Survey(Members members) {
    classes_ = 0;
    for (std::size_t i = 1; i < members.size(); ++i) {
      ends_[classes_] = i;
      classes_ += members[i].k != members[i - 1].k ? 1 : 0;
    }
    ends_[classes_++] = members.size();

    const std::size_t step = 1 + (members.size() - 1) / kRowsToJudgeBy;
    for (std::size_t i = 0, first = 0; i < classes_; ++i) {
      runs_[members[first].k] = {first, ends_[i] - first};
      first = std::exchange(ends_[i], (ends_[i] + step - 1) / step);
    }

    judges_ = ends_[classes_ - 1];
    for (std::size_t i = 0; i < judges_; ++i) judge_rows_[i] = members[i * step].row;
  }

  // Nothing if the two rows that it draws agree in the feature that it draws.
  std::optional<Node> Draw(Members members) {
    const auto [first, k] = members[dice_.Below(members.size())];
    const std::size_t place = dice_.Below(members.size() - runs_[k].size);
    const std::size_t second = members[place + (place >= runs_[k].first ? runs_[k].size : 0)].row;

    Node cut = features_[dice_.Below(features_.size())];
    if (cut.test == Tree::kLevel) {
      cut.value = rows_.levels[first][cut.feature];
      return cut.value == rows_.levels[second][cut.feature] ? std::nullopt : std::optional(cut);
    }

    const double one = rows_.numbers[first][cut.feature];
    const double other = rows_.numbers[second][cut.feature];
    if (!Differ(one, other)) return std::nullopt;
    if (std::isnan(one) || std::isnan(other)) {
      return Node{.test = Tree::kBelowOrMissing, .feature = cut.feature, .value = -1e300};
    }
    cut.value = one + (other - one) * (0.01 + 0.98 * dice_.Share());
    return cut;
  }

  // The sum over both sides of rows x (1 - Gini impurity).
  [[nodiscard]] double Purity(const Node& cut) const {
    std::array<int, kRowsToJudgeBy + 1> held_before;  // NOLINT(*-member-init): written below.
    int held = held_before[0] = 0;
    WithTest(cut, rows_, [&](auto holds) {
      for (std::size_t i = 0; i < judges_; ++i) {
        held_before[i + 1] = held += static_cast<int>(holds(judge_rows_[i]));
      }
    });

    int held_squares = 0;
    int other_squares = 0;
    for (std::size_t i = 0, first = 0; i < classes_; first = ends_[i++]) {
      const int own = held_before[ends_[i]] - held_before[first];
      const int others = static_cast<int>(ends_[i] - first) - own;
      held_squares += own * own;
      other_squares += others * others;
    }
    return held_squares / (held + 1e-9) + other_squares / (static_cast<int>(judges_) - held + 1e-9);
  }

  Rows rows_;
  std::vector<Node> features_;
  std::size_t tries_;
  Dice dice_;

  // Of the node at hand.
  std::vector<Run> runs_;    // For each class that it has.
  std::size_t classes_ = 0;  // How many those are.
  Indices ends_;             // Of their runs among the judges.
  std::size_t judges_ = 0;
  std::array<std::uint32_t, kRowsToJudgeBy> judge_rows_{};
};

class Growth {
 public:
  Growth(const KeptRows& sample, std::span<const double> factors, Dice dice)
      : rows_(sample.rows()),
        labels_(sample.labels()),
        factors_(factors),
        cutter_(rows_, factors.size(), dice),
        fewest_to_cut_(kFewestToCut + sample.size() * factors.size() / kMostCounts),
        others_(sample.size()) {}

  Tree Grow() && {
    std::vector<Member> members = ByClass(labels_.classes, factors_.size());
    nodes_.resize(1);
    GrowNode(0, members, 0);
    Matrix cells = Cells(Weights());
    return {std::move(nodes_), std::move(cells)};
  }

 private:
  void GrowNode(std::uint32_t node, Members members, std::size_t depth) {
    const bool may_cut = members.size() >= fewest_to_cut_ && depth < kDeepest &&
                         members.front().k != members.back().k;
    const std::optional<Node> cut = may_cut ? cutter_.Choose(members) : std::nullopt;
    const std::size_t held = cut ? Partition(*cut, members) : 0;
    if (held == 0 || held == members.size()) {
      nodes_[node] = {.next = node, .value = static_cast<double>(leaves_.size())};
      leaves_.push_back(members);
      return;
    }

    const auto next = static_cast<std::uint32_t>(nodes_.size());
    nodes_[node] = {cut->test, cut->feature, next, cut->value};
    nodes_.resize(next + 2);
    GrowNode(next, members.first(held), depth + 1);
    GrowNode(next + 1, members.subspan(held), depth + 1);
  }

  // Puts first, and counts, the rows for which the cut holds. Both parts keep their order.
  std::size_t Partition(const Node& cut, Members members) {
    return WithTest(cut, rows_, [&](auto holds) {
      std::size_t held = 0;
      for (std::size_t i = 0; i < members.size(); ++i) {
        const Member member = members[i];
        members[held] = others_[i - held] = member;
        held += static_cast<std::size_t>(holds(member.row));
      }
      std::copy_n(others_.begin(), members.size() - held, members.subspan(held).begin());
      return held;
    });
  }

  // Nodes x classes: the weight of each node's rows.
  [[nodiscard]] Matrix Weights() const {
    Matrix weights(nodes_.size(), factors_.size());
    for (std::size_t i = nodes_.size(); i-- > 0;) {
      const Node& node = nodes_[i];
      if (node.test != Tree::kLeaf) {
        std::ranges::transform(weights[node.next], weights[node.next + 1], weights[i].begin(),
                               std::plus());
        continue;
      }
      for (const auto [row, k] : leaves_[static_cast<std::size_t>(node.value)]) {
        weights[i][k] += labels_.weights[row] * factors_[k];
      }
    }
    return weights;
  }

  // Hands a little weight down from each node to the next two, and returns that of the leaves.
  [[nodiscard]] Matrix Cells(Matrix weights) const {
    const double row_weight =
        kernels::AbsoluteSum(weights[0]) / std::max(static_cast<double>(rows_.size()), 1.0);
    Matrix cells(leaves_.size(), factors_.size());
    for (std::size_t i = 0; const Node& node : nodes_) {
      const std::span<const double> own = weights[i++];
      if (node.test == Tree::kLeaf) {
        std::ranges::copy(own, cells[static_cast<std::size_t>(node.value)].begin());
        continue;
      }
      const double factor = kInherited * row_weight / (kernels::AbsoluteSum(own) + kLeastWeight);
      kernels::AddScaled(factor, own, weights[node.next]);
      kernels::AddScaled(factor, own, weights[node.next + 1]);
    }
    return cells;
  }

  Rows rows_;
  Labels labels_;
  std::span<const double> factors_;
  Cutter cutter_;
  std::size_t fewest_to_cut_;

  std::vector<Node> nodes_;
  std::vector<Members> leaves_;
  std::vector<Member> others_;  // Scratch space for Partition().
};

}  // namespace

Tree GrowTree(const KeptRows& sample, std::span<const double> factors, Dice dice) {
  return Growth(sample, factors, dice).Grow();
}

}  // namespace efda
