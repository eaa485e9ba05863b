#include "learn/auto/forest.h"

#include <cmath>

#include <fmt/core.h>

#include "learn/auto/stored.h"
#include "learn/milestones.h"

namespace efda {
namespace {

constexpr std::size_t kTrees = 16;

// Every tree has had its turn once this share of the reservoir's rows is new.
constexpr double kTurnover = 0.7;

// In trees: a say that is spread over all the classes, so that none is ruled out.
constexpr double kDoubt = 0.01;

}  // namespace

Forest::Forest() : trees_(kTrees) {}

void Forest::Grow(std::size_t classes) {
  for (Tree& tree : trees_) tree.cells().Grow(tree.cells().rows(), classes);
}

// The first opinion is the mean of the cells' shares. The second is the mean of their roots,
// squared, which is surer where the trees agree.
void Forest::Score(const Rows& row, View<double> scores) const {
  for (const Tree& tree : trees_) {
    const std::span<const double> weights = tree.cells()[tree.CellOf(row)];
    const double factor = 1 / (kernels::AbsoluteSum(weights) + kLeastWeight);
    for (std::size_t k = 0; k < weights.size(); ++k) {
      scores[0][k] += weights[k] * factor;
      scores[1][k] += std::sqrt(weights[k] * factor);
    }
  }

  for (double& root : scores[1]) root *= root / static_cast<double>(kTrees);
  for (std::size_t opinion = 0; opinion < kOpinions; ++opinion) {
    for (double& share : scores[opinion]) share += kDoubt / static_cast<double>(scores.columns);
    kernels::Log(scores[opinion]);
  }
}

void Forest::Count(const Example& example) {
  for (Tree& tree : trees_) {
    double& weight = tree.cells()[tree.CellOf(example.row)][example.k];
    weight = std::max(weight + example.weight, 0.0);
  }
}

void Forest::Tend(const Reservoir& reservoir) {
  const double interval =
      kTurnover * static_cast<double>(reservoir.kept().size()) / static_cast<double>(kTrees);
  const auto admitted = static_cast<double>(reservoir.admitted());
  for (std::size_t count = 0; count < kTrees && due_ <= admitted; ++count) {
    trees_[grown_ % kTrees] =
        GrowTree(reservoir.kept(), reservoir.Factors(), Dice(Dice(grown_).Bits()));
    ++grown_;
    due_ += interval;
  }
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
