// The steady experts over one stretch of a stream, and their combiner. None of them minds the order
// of events. Most work on a transform's columns, and are founded anew on the reservoir's rows when
// the transform is chosen anew: each time the rows grow fourfold up to 1,024, and later only if
// they have moved away from it. An expert is dropped for its sleep, and is founded so when it
// wakes.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "learn/auto/extent.h"
#include "learn/auto/roster.h"
#include "learn/auto/rota.h"

namespace efda {

class Panel {
 public:
  // Where one row lies, for the experts as they are.
  struct Position {
    Matrix standard;
    Forest::Cells cells{};
  };

  // What it says of one row.
  struct Verdict {
    Position position;
    Matrix opinions;             // kSteadyOpinions x classes.
    std::vector<double> pooled;  // The log posterior.
  };

  Panel(const Schema& schema, std::size_t classes);

  void Grow(const Schema& schema, std::size_t classes);

  void Locate(const Rows& row, Position& position) const;
  void Judge(const Rows& row, Verdict& verdict) const;

  // Teaches the combiner alone. `weight` is about 1.
  void Weigh(const Verdict& verdict, std::size_t k, double weight);

  // Teaches the experts one event, with a row for each class that has a share in it.
  void Learn(const Schema& schema, const Rows& event, Labels labels, const Position& position);

  void Unlearn(const Example& example);
  void Scale(double factor);
  void Regroup(const Places& classes);

  [[nodiscard]] const std::vector<double>& class_weights() const {
    return reservoir_.class_weights();
  }
  [[nodiscard]] std::size_t rows() const { return reservoir_.offered(); }
  [[nodiscard]] const KeptRows& sample() const { return reservoir_.kept(); }
  [[nodiscard]] const Extent& extent() const { return extent_; }
  [[nodiscard]] Extent& extent() { return extent_; }
  [[nodiscard]] std::span<const double> weights() const { return combiner_.weights(); }

  // Whether the expert behind this opinion was affordable.
  [[nodiscard]] bool Has(std::size_t opinion) const;

  // Whether it is awake as well.
  [[nodiscard]] bool IsHeard(std::size_t opinion) const;
  [[nodiscard]] const Rota& rota() const { return rota_; }

  void DescribeFamilies(const Schema& schema, Tables& tables) const;
  [[nodiscard]] const Transform& transform() const { return transform_; }

  void Save(const Shape& shape, Arrays& arrays) const;
  void Load(const Schema& schema, const Shape& shape, Arrays& arrays);

 private:
  [[nodiscard]] std::size_t classes() const { return class_weights().size(); }

  void Score(const Rows& row, const Position& position, View<double> scores) const;
  void SquashHeard(View<double> scores) const;

  [[nodiscard]] bool IsDueForFounding();
  [[nodiscard]] bool HasMoved() const;
  void Found(const Schema& schema);

  // Drops the experts that are not wanted, and founds on the reservoir those that are lacking.
  void Staff(const Schema& schema);
  void FollowRota(const Schema& schema);

  Reservoir reservoir_;
  Extent extent_;
  Transform transform_;
  std::array<std::unique_ptr<Expert>, kExpertSeats.size()>
      experts_;  // Null if left out or dropped.
  Forest forest_;
  Combiner combiner_;
  Rota rota_{kSteadyPosts};

  std::size_t classes_at_founding_ = 0;
  std::size_t admitted_at_check_ = 0;
};

}  // namespace efda
