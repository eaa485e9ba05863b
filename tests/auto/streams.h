// Streams on which the kind auto is tried, and ways to see what it did.
#pragma once

#include <functional>

#include "testing/model_checks.h"

namespace efda::test {

inline const Spec kAuto{.kind = "auto"};
inline const Spec kLda{.kind = "lda"};

// Classes 0, 1, ... of two clusters each, which no straight line parts.
class Blobs {
 public:
  Blobs(std::size_t classes, std::uint64_t seed)
      : classes_(classes), clusters_({.classes = 2 * classes, .spread = 1.3, .seed = seed}) {}

  // Each row's class is `shift` places later than usual.
  Batch Draw(std::size_t rows, std::size_t shift = 0);

 private:
  std::size_t classes_;
  Population clusters_;
};

// The one feature says little, and a class goes on for 20 events on average.
Batch Persistent(std::size_t rows, std::uint64_t seed = 1);

// Each label comes after `delay` further events. Calls `between` after each event.
Posteriors StreamLate(Model& model, const Batch& batch, std::size_t delay,
                      const std::function<void(std::size_t)>& between = {});

// Sends the labels of these rows of a batch that has ids.
void Label(Model& model, const Batch& batch, const Indices& rows);

double LossFrom(std::size_t first, const Posteriors& posteriors, const Batch& batch);
double MeanOf(const Posteriors& posteriors, const std::string& name);

Table Shown(const Model& model, const std::string& name, const std::string& feature = "");
double Promotions(const Model& model);

}  // namespace efda::test
