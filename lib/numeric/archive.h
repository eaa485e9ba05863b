// One description of a type's stored fields, which both saves and loads them. Loading throws if an
// array is missing, or has a value that its field could not have had.
#pragma once

#include <cmath>
#include <string>
#include <type_traits>
#include <utility>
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

  // Whether a part that may be left out is stored. `name` is one of its arrays.
  [[nodiscard]] bool Includes(const std::string& name, bool is_in_use) const {
    return loads() ? Has(name) : is_in_use;
  }

  // For what was just loaded.
  void Require(bool is_possible) const {
    if (!is_possible && loads()) Refuse();
  }

  template <typename T>
  void Field(const std::string& name, Grid<T>& grid, bool may_have_gaps = false) const {
    if (!loads()) return Put<T>(name, grid.rows(), grid.columns(), grid.values());

    const Matrix stored = Take(name);
    grid = Grid<T>(stored.rows(), stored.columns());
    Convert(stored, grid.values(), may_have_gaps);
  }

  template <typename T>
  void Field(const std::string& name, std::vector<T>& values) const {
    if (!loads()) return Put<T>(name, 1, values.size(), values);

    const Matrix stored = Take(name);
    values.resize(stored.values().size());
    Convert<T>(stored, values);
  }

  // For a matrix that is made only to be stored. It is not copied, and saving leaves it empty.
  void Move(const std::string& name, Matrix& matrix, bool may_have_gaps = false) const {
    if (loads()) {
      matrix = Take(name);
      return Convert(matrix, matrix.values(), may_have_gaps);
    }
    for (double& value : matrix.values()) value = ToStored(value);
    arrays_.Put(prefix_ + name, std::exchange(matrix, {}));
  }

  // One number of each of the records, as one array. There must be as many as were saved.
  template <typename Records, typename Record, typename T>
  void Column(const std::string& name, Records& records, T Record::* field) const {
    if (records.empty()) return;

    std::vector<T> values(records.size());
    std::ranges::transform(records, values.begin(), field);
    Field(name, values);
    Require(values.size() == records.size());
    for (std::size_t i = 0; Record & record : records) record.*field = values[i++];
  }

  // The same for a vector of each, as their lengths and then all their values.
  template <typename Records, typename Record, typename T>
  void Column(const std::string& name, Records& records, std::vector<T> Record::* field) const {
    if (records.empty()) return;

    Indices lengths;
    std::vector<T> values;
    for (const Record& record : records) {
      lengths.push_back((record.*field).size());
      values.insert(values.end(), (record.*field).begin(), (record.*field).end());
    }
    Field(name + "/lengths", lengths);
    Field(name + "/values", values);
    if (!loads()) return;

    Require(lengths.size() == records.size());
    std::span<const T> rest = values;
    for (std::size_t i = 0; Record & record : records) {
      const std::size_t length = lengths[i++];
      Require(length <= rest.size());
      (record.*field).assign(rest.begin(), rest.first(length).end());
      rest = rest.subspan(length);
    }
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
  [[noreturn]] void Refuse() const {
    throw Error(Cause::kInvalid, "no events could give the statistics {}", prefix_);
  }

  template <typename T>
  void Put(const std::string& name, std::size_t rows, std::size_t columns,
           std::span<const T> values) const {
    Matrix stored(rows, columns);
    std::ranges::transform(values, stored.values().begin(), [](T x) { return ToStored(x); });
    arrays_.Put(prefix_ + name, std::move(stored));
  }

  [[nodiscard]] Matrix Take(const std::string& name) const {
    const auto found = arrays_.all().find(prefix_ + name);
    Require(found != arrays_.all().end());
    return arrays_.Take(prefix_ + name, found->second.rows(), found->second.columns());
  }

  template <typename T>
  void Convert(const Matrix& stored, std::span<T> values, bool may_have_gaps = false) const {
    std::ranges::transform(stored.values(), values.begin(),
                           [&](double value) { return FromStored<T>(value, may_have_gaps); });
  }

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
