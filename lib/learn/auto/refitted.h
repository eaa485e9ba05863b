// Another kind of model as an expert. Rows wait until a refit is worth its cost, and are then
// learned as one block. So its scorer always follows from its statistics alone, and need not be
// stored.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "learn/auto/expert.h"
#include "learn/gaussian/expansion.h"
#include "learn/setup.h"

namespace efda {

class Refitted final : public Expert {
 public:
  struct Recipe {
    std::string kind;

    // How many standard columns it takes. Without them it takes the features as they came.
    std::optional<std::size_t> columns;

    // Functions of the first of those columns, already placed.
    std::optional<Expansion> expansion;
  };

  // With rows waiting for a refit, as they do at most.
  static double EventNs(const Cost& cost);

  explicit Refitted(Recipe recipe);

  void Grow(const Schema& schema, std::size_t classes) override;
  void Score(const Seen& row, std::span<const double> log_priors,
             View<double> scores) const override;
  void Learn(const Seen& rows, Labels labels) override;
  void Unlearn(const Seen& row, std::size_t k, double weight) override;
  void SetAwake(bool is_awake) override;
  void Scale(double factor) override;
  void Regroup(const Places& classes) override;
  void Describe(const Schema& schema, Tables& tables) const override;
  void Save(Arrays& arrays) const override;
  void Load(Arrays& arrays) override;

 private:
  [[nodiscard]] bool is_raw() const { return !recipe_.columns; }
  [[nodiscard]] Rows InputOf(const Seen& rows) const;
  [[nodiscard]] Shape InputShape() const;
  [[nodiscard]] bool IsDue() const;
  [[nodiscard]] bool IsDueFor(std::size_t k) const;
  void AddLevels(std::size_t column, std::size_t count);
  void MakeLearners();

  // Calls `take(learner, rows, labels)` with these rows in the learners' columns and classes.
  template <typename Take>
  void Feed(KeptRows& kept, Take take);
  void Admit(const Example& example);
  void Absorb();
  void Fit();

  Recipe recipe_;
  std::size_t model_classes_ = 0;

  // The learners number the classes in the order in which they met them.
  Schema schema_;
  Indices classes_;
  std::vector<double> class_rows_;
  Learners learners_;
  std::vector<std::unique_ptr<Scorer>> scorers_;

  bool is_awake_ = true;

  KeptRows waiting_;
  KeptRows leaving_;           // To be unlearned.
  double waiting_weight_ = 0;  // Of both.
  double fade_ = 1;            // What the learners are yet to be scaled by.
  double absorbed_weight_ = 0;
};

}  // namespace efda
