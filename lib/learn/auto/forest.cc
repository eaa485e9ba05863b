#include "learn/auto/forest.h"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "learn/auto/combiner.h"
#include "learn/auto/stored.h"
#include "learn/milestones.h"

namespace efda {
namespace {

// Every tree has had its turn once this share of the reservoir's rows is new.
constexpr double kTurnover = 0.7;

// In trees: a say that is spread over all the classes, so that none is ruled out.
constexpr double kDoubt = 0.01;

}  // namespace

void Forest::Grow(std::size_t classes) {
  for (Tree& tree : trees_) tree.cells().Grow(tree.cells().rows(), classes);
}

Forest::Cells Forest::CellsOf(const Rows& row) const {
  Cells cells{};
  Tree::FindCells(trees_, row, cells);
  return cells;
}

// The first opinion is the mean of the cells' shares. The second is the mean of their roots,
// squared, which is surer where the trees agree.
void Forest::Score(const Cells& cells, View<double> scores) const {
  thread_local Grid<float> storage;
  const View<float> shares = storage.Reuse(kTrees, scores.columns);
  for (std::size_t i = 0; i < kTrees; ++i) {
    const std::span<const double> weights = trees_[i].cells()[cells[i]];
    const double factor = 1 / std::reduce(weights.begin(), weights.end(), kLeastWeight);
    for (std::size_t k = 0; k < weights.size(); ++k)
      shares[i][k] = static_cast<float>(weights[k] * factor);
  }

  const auto sum_into = [&](std::span<double> sums) {
    for (std::size_t k = 0; k < sums.size(); ++k) {
      for (std::size_t i = 0; i < kTrees; ++i) sums[k] += shares[i][k];
    }
  };
  sum_into(scores[0]);
  for (float& share : storage.values()) share = std::sqrt(share);
  sum_into(scores[1]);

  for (double& root : scores[1]) root *= root / static_cast<double>(kTrees);
  for (double& share : ValuesOf(scores)) share += kDoubt / static_cast<double>(scores.columns);
  kernels::RoughLog(ValuesOf(scores));
}

void Forest::Count(const Cells& cells, std::size_t k, double weight) {
  for (std::size_t i = 0; i < kTrees; ++i) {
    double& sum = trees_[i].cells()[cells[i]][k];
    sum = std::max(sum + weight, 0.0);
  }
}

void Forest::Tend(const Reservoir& reservoir) {
  const auto admitted = static_cast<double>(reservoir.admitted());
  if (admitted < due_) return;

  const double interval = kTurnover * static_cast<double>(reservoir.kept().size()) / kTrees;
  const std::vector<double> factors = reservoir.Factors();
  due_ = std::max(due_, admitted - (kTrees - 0.5) * interval);
  for (std::size_t count = 0; count < kTrees && due_ <= admitted; ++count) {
    trees_[grown_ % kTrees] = GrowTree(reservoir.kept(), factors, Dice(Dice(grown_).Bits()));
    ++grown_;
    due_ += interval;
  }
}

void Forest::Fell() {
  trees_.fill(Tree(trees_[0].cells().columns()));
  due_ = 0;
}

void Forest::Regroup(const Places& classes) {
  for (Tree& tree : trees_) tree.cells() = RegroupColumns(tree.cells(), classes);
}

void Forest::Scale(double factor) {
  for (Tree& tree : trees_) ScaleSums(factor, tree.cells().values());
}

void Forest::Save(Arrays& arrays) const {
  for (std::size_t i = 0; i < kTrees; ++i) trees_[i].Save(fmt::format("forest/{}/", i), arrays);
  arrays.PutCounts("forest/grown", {grown_});
  arrays.Put("forest/due", Matrix(1, 1, due_));
}

void Forest::Load(const Shape& shape, Arrays& arrays) {
  for (std::size_t i = 0; i < kTrees; ++i) {
    trees_[i].Load(fmt::format("forest/{}/", i), shape, arrays);
  }
  grown_ = arrays.TakeCounts("forest/grown", {kMostRows})[0];
  due_ = TakeWeights("forest/due", 1, arrays)[0];
}

}  // namespace efda
