// Seeded raw events, whose true posterior is known.
#pragma once

#include <random>
#include <stdexcept>

#include "feature/batch.h"

namespace efda::test {

// Classes c0, c1, ... Each feature is drawn by itself, given the class:
//   "message"  a text, a fifth of whose words are typical of the class;
//   "merchant" a category, most of whose levels lean to one class;
//   "when"     a time, which is more often in the class's own hours.
class RawEvents {
 public:
  struct Settings {
    std::size_t classes = 3;
    double first_share = 0;  // Of c0. 0 is as much as any other has.
    std::size_t merchants = 300;
    std::uint64_t seed = 1;
  };

  explicit RawEvents(const Settings& settings) : settings_(settings), random_(settings.seed) {}

  Batch Draw(std::size_t rows);

  // The mean log loss of the true posterior, over the last draw.
  [[nodiscard]] double best_loss() const { return best_loss_; }

 private:
  // One of `count` items, of which item i is typical of the class i % classes. Multiplies each
  // class's likelihood by the chance of it.
  std::size_t Item(std::size_t k, std::size_t count, double typical,
                   std::vector<double>& likelihoods);

  Settings settings_;
  std::mt19937_64 random_;
  double best_loss_ = 0;
};

// For labels and retractions by id.
template <typename Model>
void Revise(Model& model, const Batch& batch) {
  if (!model.Apply(batch, {}, nullptr).refusals.empty())
    throw std::logic_error("a row was refused");
}

// With one feature that is written as text.
Batch BatchOfTexts(std::string name, std::vector<std::string> values,
                   std::vector<std::string> labels, TextColumn::Type type);

}  // namespace efda::test
