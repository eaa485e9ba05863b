// The shares of all partitions, and their sums in pairs, fours and so on. So the sum of all but one
// takes a logarithmic number of additions, and equal shares give equal sums in whatever order they
// came. A copy is cheap, and any thread may read it.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "engine/sharing/share.h"

namespace efda {

class ShareTree {
 public:
  using Node = std::shared_ptr<const ModelState>;  // Null for no share.

  explicit ShareTree(std::size_t partitions);

  // The sums are out of date until AddUp(). If that throws, they still are.
  void Put(std::size_t partition, ModelState share);
  void AddUp();

  [[nodiscard]] const Node& total() const { return nodes_[1]; }

  // Sums that together hold every other partition. They stay the same while those do.
  [[nodiscard]] std::vector<Node> AllBut(std::size_t partition) const;

  // Nothing if all are null.
  static std::optional<ModelShare> Sum(const std::vector<Node>& nodes);

 private:
  [[nodiscard]] std::size_t Leaf(std::size_t partition) const {
    return nodes_.size() / 2 + partition;
  }

  std::vector<Node> nodes_;  // Node i is the sum of nodes 2i and 2i + 1.
  std::set<std::size_t> outdated_;
};

}  // namespace efda
