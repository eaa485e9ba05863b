// One row of a Posteriors message, and its JSON.
#pragma once

#include <algorithm>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "efda/v1/posteriors.pb.h"
#include "engine/scored.h"

namespace efda {

// The columns of the extra "explanation".
enum Explained : std::uint8_t { kClass, kAgainst, kLogOdds, kPrior, kLower, kUpper };

inline bool IsByClass(const v1::Table& extra) {
  return extra.name() == "scores" || extra.name() == "log_posteriors";
}

inline bool IsReason(const v1::Table& extra) {
  return extra.name() == "novelty" || extra.name() == "explanation" ||
         extra.name() == "contributions";
}

struct PosteriorRow {
  const v1::Posteriors& message;
  const std::vector<std::string>& classes;   // Both as they are printed.
  const std::vector<std::string>& features;  // The columns of the extra "contributions".
  std::size_t index;
  std::span<const float> probabilities;
  std::uint64_t learned;

  [[nodiscard]] std::string_view id() const {
    return message.ids().empty() ? std::string_view() : message.ids(static_cast<int>(index));
  }

  [[nodiscard]] bool IsRegression() const {
    return !message.extras().empty() && message.extras(0).name() == kPredictionExtra;
  }

  [[nodiscard]] bool Abstains() const {
    return !message.decisions().empty() &&
           std::cmp_equal(message.decisions(static_cast<int>(index)), classes.size());
  }

  // That of a column of the probabilities, or of an extra that is by class.
  [[nodiscard]] const std::string& ClassAt(std::size_t column) const {
    if (message.top() == 0) return classes.at(column);
    return classes.at(message.top_classes(static_cast<int>(index * message.top() + column)));
  }

  [[nodiscard]] std::string_view PredictedOr(std::string_view none) const {
    if (classes.size() < 2 || Abstains()) return none;
    if (!message.decisions().empty()) return classes.at(message.decisions(static_cast<int>(index)));
    return ClassAt(Prediction(probabilities).value_or(0));
  }

  // For the columns kClass and kAgainst.
  [[nodiscard]] const std::string& ClassNumbered(double number) const {
    return classes.at(static_cast<std::size_t>(number));
  }

  [[nodiscard]] std::span<const double> Of(const v1::Table& extra) const {
    const std::size_t width = static_cast<std::size_t>(extra.values_size()) / message.rows();
    return {extra.values().data() + index * width, width};
  }

  // Largest first.
  [[nodiscard]] auto terms() const {
    const auto before = [this](const v1::Posteriors::Term& term) { return term.row() < index; };
    const auto within = [this](const v1::Posteriors::Term& term) { return term.row() == index; };

    const auto first = std::partition_point(message.terms().begin(), message.terms().end(), before);
    return std::ranges::subrange(first, std::find_if_not(first, message.terms().end(), within));
  }

  // Empty if it has no such extra, or no value in it.
  [[nodiscard]] std::span<const double> Of(std::string_view extra) const {
    const auto found = std::ranges::find(message.extras(), extra, &v1::Table::name);
    return found == message.extras().end() ? std::span<const double>() : Of(*found);
  }
};

struct JsonFields {
  std::uint64_t line = 0;  // Left out if it is 0.
  bool has_learned = false;
};
void AddJson(const PosteriorRow& row, JsonFields fields, fmt::memory_buffer& buffer);

}  // namespace efda
