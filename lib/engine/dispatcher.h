// Sorts a batch's rows by what the model remembers of their ids: each is a new event, a label for
// an earlier or a later one, a duplicate or a retraction. They take effect in order.
#pragma once

#include <string>

#include <absl/container/flat_hash_set.h>

#include "engine/revisions.h"

namespace efda {

class Dispatcher {
 public:
  // All must outlive this. Throws if the batch's columns cannot be matched.
  Dispatcher(Parts& model, const Batch& batch, Time now, Arrivals& arrivals, Applied& applied);

  void Run();

 private:
  [[nodiscard]] bool IsOnlyLabel(std::size_t row);
  [[nodiscard]] bool IsNew(std::size_t row);
  [[nodiscard]] bool IsFirstInStretch(std::size_t row);

  // Both take rows from `first` on, while they are of one sort, and return where they stopped.
  std::size_t TakeNew(std::size_t first);
  std::size_t TakeKnown(std::size_t first);

  // The batch, in a form whose columns match any schema that lacks them.
  const Batch& Named();

  void TakeEvents(std::size_t first, std::size_t count);
  void Retract(std::size_t row);

  // False if the row changed the memory at once, so that its stretch ends.
  bool Revise(std::size_t row);
  void Wait(std::string_view id, std::string_view label, double weight);
  void Meet(std::size_t row, const Event& label);
  void Refuse(std::size_t row, Cause cause, std::string message);

  Parts& model_;
  const Batch& batch_;
  double now_;
  Arrivals& arrivals_;
  Applied& applied_;
  Revisions revisions_;

  Schema labels_only_;          // Has no features, so that its binding outlasts new ones.
  std::optional<Batch> named_;  // See Named().
  std::optional<Binding> binding_;
  Columns columns_;
  absl::flat_hash_set<absl::string_view> ids_;  // Of the stretch so far.
  std::string label_;
  std::string values_;
};

}  // namespace efda
