// One description of a type's stored fields, which both saves and loads them. Loading throws if an
// array is missing, or has a value that its field could not have had.
#pragma once

#include <cmath>
#include <string>
#include <type_traits>
#include <vector>

#include "base/error.h"
#include "base/limits.h"
#include "numeric/arrays.h"

namespace efda {

class Archive {
 public:
  enum class Direction : std::uint8_t { kSave, kLoad };

  // Stored arrays are finite, so this stands for NaN in the fields that allow it.
  static constexpr double kGap = 1e300;

  Archive(Direction direction, Arrays& arrays, std::string prefix)
      : direction_(direction), arrays_(arrays), prefix_(std::move(prefix)) {}

  [[nodiscard]] bool loads() const { return direction_ == Direction::kLoad; }
  [[nodiscard]] bool Has(const std::string& name) const { return arrays_.Has(prefix_ + name); }
  [[nodiscard]] Archive Part(const std::string& name) const {
    return {direction_, arrays_, prefix_ + name + '/'};
  }

  // For what was just loaded.
  void Require(bool is_possible) const {
    if (is_possible || !loads()) return;
    throw Error(Cause::kInvalid, "no events could give the statistics {}", prefix_);
  }

  template <typename T>
  void Field(const std::string& name, Grid<T>& grid, bool may_have_gaps = false) const {
    if (!loads()) {
      Matrix stored(grid.rows(), grid.columns());
      std::ranges::transform(grid.values(), stored.values().begin(), ToStored<T>);
      return arrays_.Put(prefix_ + name, std::move(stored));
    }

    Require(Has(name));
    const Matrix& found = arrays_.all().at(prefix_ + name);
    const Matrix stored = arrays_.Take(prefix_ + name, found.rows(), found.columns());
    grid = Grid<T>(stored.rows(), stored.columns());
    std::ranges::transform(stored.values(), grid.values().begin(),
                           [&](double value) { return FromStored<T>(value, may_have_gaps); });
  }

  template <typename T>
  void Field(const std::string& name, std::vector<T>& values) const {
    Grid<T> row(1, values.size());
    std::ranges::copy(values, row[0].begin());
    Field(name, row);
    values.assign(row.values().begin(), row.values().end());
  }

  // Numbers, flags and enumerations, as one array.
  template <typename... T>
  void Scalars(const std::string& name, T&... fields) const {
    std::vector<double> values{ToStored(fields)...};
    Field(name, values);
    Require(values.size() == sizeof...(T));
    if (auto next = values.begin(); loads()) ((fields = FromStored<T>(*next++)), ...);
  }

  // For a type that stores itself: `save()` gives its arrays, and `load(arrays)` takes them.
  template <typename Save, typename Load>
  void Nested(const std::string& name, Save save, Load load) const {
    if (loads()) return load(arrays_.TakeAll(prefix_ + name + '/'));
    arrays_.PutAll(prefix_ + name + '/', save());
  }

 private:
  template <typename T>
  static double ToStored(T field) {
    const auto value = static_cast<double>(field);
    return std::isnan(value) ? kGap : value;
  }

  template <typename T>
  [[nodiscard]] T FromStored(double value, bool may_have_gaps = false) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (may_have_gaps && value == kGap) return NAN;
      Require(std::abs(value) <= (sizeof(T) == sizeof(double) ? limits::kMagnitude : 1e38));
      return static_cast<T>(value);
    } else {
      constexpr double kMost = sizeof(T) == 1 ? 100 : sizeof(T) == 4 ? 1e9 : 1e15;
      Require(value >= (std::is_signed_v<T> ? -kMost : 0) && value <= kMost);
      return static_cast<T>(static_cast<std::int64_t>(value));
    }
  }

  Direction direction_;
  Arrays& arrays_;
  std::string prefix_;
};

}  // namespace efda
