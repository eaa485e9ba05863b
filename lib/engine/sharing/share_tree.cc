#include "engine/sharing/share_tree.h"

#include <bit>
#include <utility>

namespace efda {

ShareTree::ShareTree(std::size_t partitions) : nodes_(2 * std::bit_ceil(partitions)) {}

void ShareTree::Put(std::size_t partition, ModelState share) {
  nodes_.at(Leaf(partition)) = std::make_shared<const ModelState>(std::move(share));
  for (std::size_t node = Leaf(partition) / 2; node > 0; node /= 2) outdated_.insert(node);
}

void ShareTree::AddUp() {
  while (!outdated_.empty()) {
    const std::size_t node = *outdated_.rbegin();
    const Node& left = nodes_[2 * node];
    const Node& right = nodes_[2 * node + 1];
    if (left && right) {
      nodes_[node] = std::make_shared<const ModelState>(Sum({left, right})->Save());
    } else {
      nodes_[node] = left ? left : right;
    }
    outdated_.erase(node);
  }
}

std::vector<ShareTree::Node> ShareTree::AllBut(std::size_t partition) const {
  std::vector<Node> others;
  for (std::size_t node = Leaf(partition); node > 1; node /= 2) {
    if (nodes_[node ^ 1]) others.push_back(nodes_[node ^ 1]);
  }
  return others;
}

std::optional<ModelShare> ShareTree::Sum(const std::vector<Node>& nodes) {
  std::optional<ModelShare> sum;
  for (const Node& node : nodes) {
    if (node && sum) sum->Add(ModelShare(*node));
    if (node && !sum) sum.emplace(*node);
  }
  return sum;
}

}  // namespace efda
