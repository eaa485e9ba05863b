// How a tree is grown.
#include <array>
#include <cmath>
#include <numeric>

#include "learn/auto/tree.h"

namespace efda {
namespace {

using Cut = Tree::Cut;
using Members = std::span<std::uint32_t>;

// Cuts are compared on so many of a cell's rows.
constexpr std::size_t kRowsToJudgeBy = 128;
constexpr std::size_t kDeepest = 40;

// In rows: the weight that a cell takes from the one that it was cut from.
constexpr double kInherited = 0.6;

// Cells x classes stays within about this.
constexpr std::size_t kMostCounts = 8192;

bool Differ(double one, double other) {
  return one != other && !(std::isnan(one) && std::isnan(other));
}

class Growth {
 public:
  Growth(const KeptRows& sample, std::span<const double> factors, Dice dice)
      : rows_(sample.rows()),
        labels_(sample.labels()),
        factors_(factors),
        dice_(dice),
        cells_(0, factors.size()),
        spreads_(kDeepest + 2, factors.size()),
        sides_(2 * factors.size()) {
    FindVaryingFeatures();
    for (std::size_t row = 0; row < sample.size(); ++row) {
      row_weight_ += Weight(row) / static_cast<double>(sample.size());
    }
    tries_ = static_cast<std::size_t>(1 + 3 * std::sqrt(static_cast<double>(features_.size())));
    fewest_to_cut_ = 2 + sample.size() * factors.size() / kMostCounts;
  }

  Tree Grow() && {
    std::vector<std::uint32_t> members(rows_.size());
    std::iota(members.begin(), members.end(), 0);
    nodes_.resize(1);
    GrowNode(0, members, 0);
    return {std::move(nodes_), std::move(cells_)};
  }

 private:
  [[nodiscard]] std::size_t ClassOf(std::size_t row) const {
    return static_cast<std::size_t>(labels_.classes[row]);
  }
  [[nodiscard]] double Weight(std::size_t row) const {
    return labels_.weights[row] * factors_[ClassOf(row)];
  }

  void FindVaryingFeatures() {
    const auto varies = [this](auto values, std::size_t j) {
      for (std::size_t row = 1; row < rows_.size(); ++row) {
        if (Differ(values[row][j], values[0][j])) return true;
      }
      return false;
    };
    for (std::uint32_t j = 0; j < rows_.numbers.columns; ++j) {
      if (varies(rows_.numbers, j)) features_.push_back({Cut::Test::kBelow, j});
    }
    for (std::uint32_t j = 0; j < rows_.levels.columns; ++j) {
      if (varies(rows_.levels, j)) features_.push_back({Cut::Test::kLevel, j});
    }
  }

  // One that parts these two rows, if they differ in the feature that it draws.
  std::optional<Cut> DrawCut(std::size_t first, std::size_t second) {
    Cut cut = features_[dice_.Below(features_.size())];
    if (cut.test == Cut::Test::kLevel) {
      cut.value = rows_.levels[first][cut.feature];
      return cut.Holds(rows_, second) ? std::nullopt : std::optional(cut);
    }

    const double one = rows_.numbers[first][cut.feature];
    const double other = rows_.numbers[second][cut.feature];
    if (!Differ(one, other)) return std::nullopt;
    if (std::isnan(one) || std::isnan(other)) return Cut{Cut::Test::kMissing, cut.feature, -1e300};
    cut.value = one + (other - one) * (0.01 + 0.98 * dice_.Share());
    return cut;
  }

  // The sum over both sides of rows x (1 - Gini impurity).
  double Purity(const Cut& cut, Members members) {
    std::ranges::fill(sides_, 0);
    const std::size_t step = 1 + (members.size() - 1) / kRowsToJudgeBy;
    for (std::size_t i = 0; i < members.size(); i += step) {
      const std::size_t side = cut.Holds(rows_, members[i]) ? 1 : 0;
      ++sides_[2 * ClassOf(members[i]) + side];
    }

    std::array<std::uint32_t, 2> counts{};
    std::array<std::uint32_t, 2> squares{};
    for (std::size_t i = 0; i < sides_.size(); i += 2) {
      for (const std::size_t side : {0, 1}) {
        counts[side] += sides_[i + side];
        squares[side] += sides_[i + side] * sides_[i + side];
      }
    }
    return squares[0] / (counts[0] + 1e-9) + squares[1] / (counts[1] + 1e-9);
  }

  // Each candidate runs between two rows of different classes.
  std::optional<Cut> ChooseCut(Members members) {
    std::optional<Cut> best;
    double best_purity = 0;
    for (std::size_t draws = 0, tried = 0; tried < tries_ && draws < 4 * tries_; ++draws) {
      const std::size_t first = members[dice_.Below(members.size())];
      std::size_t place = dice_.Below(members.size());
      while (ClassOf(members[place]) == ClassOf(first)) {
        if (++place == members.size()) place = 0;
      }

      const std::optional<Cut> cut = DrawCut(first, members[place]);
      if (!cut) continue;
      ++tried;
      const double purity = Purity(*cut, members);
      if (purity <= best_purity) continue;
      best = cut;
      best_purity = purity;
    }

    // Rows that lack the number go the way of a random one.
    if (best && best->test == Cut::Test::kBelow &&
        best->Holds(rows_, members[dice_.Below(members.size())])) {
      best->test = Cut::Test::kBelowOrMissing;
    }
    return best;
  }

  void GrowNode(std::size_t node, Members members, std::size_t depth) {
    const std::span<double> weights = spreads_[depth + 1];
    for (std::size_t k = 0; k < weights.size(); ++k)
      weights[k] = kInherited * row_weight_ * spreads_[depth][k];
    bool mixed = false;
    for (const std::size_t row : members) {
      weights[ClassOf(row)] += Weight(row);
      mixed |= ClassOf(row) != ClassOf(members[0]);
    }

    const bool may_cut =
        mixed && members.size() >= fewest_to_cut_ && depth < kDeepest && !features_.empty();
    const std::optional<Cut> cut = may_cut ? ChooseCut(members) : std::nullopt;
    const std::size_t held = cut ? Partition(*cut, members) : 0;
    if (held == 0 || held == members.size()) return AddCell(node, weights);

    const double total = kernels::AbsoluteSum(weights) + kLeastWeight;
    for (double& weight : weights) weight /= total;
    const std::size_t next = nodes_.size();
    nodes_[node] = {*cut, static_cast<std::uint32_t>(next)};
    nodes_.resize(next + 2);
    GrowNode(next, members.first(held), depth + 1);
    GrowNode(next + 1, members.subspan(held), depth + 1);
  }

  // Puts first, and counts, the rows for which the cut holds.
  [[nodiscard]] std::size_t Partition(const Cut& cut, Members members) const {
    std::size_t held = 0;
    for (std::uint32_t& row : members) {
      const bool holds = cut.Holds(rows_, row);
      std::swap(row, members[held]);
      held += holds ? 1 : 0;
    }
    return held;
  }

  void AddCell(std::size_t node, std::span<const double> weights) {
    const std::size_t cell = cells_.rows();
    nodes_[node].next = static_cast<std::uint32_t>(cell);
    cells_.Grow(cell + 1, weights.size());
    std::ranges::copy(weights, cells_[cell].begin());
  }

  Rows rows_;
  Labels labels_;
  std::span<const double> factors_;
  Dice dice_;
  std::vector<Cut> features_;  // Those that vary, without values.
  double row_weight_ = 0;      // The mean.
  std::size_t tries_ = 0;
  std::size_t fewest_to_cut_ = 0;

  std::vector<Tree::Node> nodes_;
  Matrix cells_;
  Matrix spreads_;                    // Of the classes, in each cell on the way from the root.
  std::vector<std::uint32_t> sides_;  // For each class, its rows on each side of a cut.
};

}  // namespace

Tree GrowTree(const KeptRows& sample, std::span<const double> factors, Dice dice) {
  return Growth(sample, factors, dice).Grow();
}

}  // namespace efda
