#include "numeric/arrays.h"

#include <cmath>

#include "base/error.h"

namespace efda {

void Arrays::PutCounts(const std::string& name, const Indices& counts) {
  Put(name, RowOf(std::vector<double>(counts.begin(), counts.end())));
}

void Arrays::PutAll(const std::string& prefix, Arrays others) {
  for (auto& [name, matrix] : others.matrices_) Put(prefix + name, std::move(matrix));
}

std::size_t Arrays::bytes() const {
  std::size_t total = 0;
  for (const auto& [name, matrix] : matrices_) total += name.size() + matrix.values().size_bytes();
  return total;
}

Arrays Arrays::TakeAll(const std::string& prefix) {
  Arrays taken;
  taken.trusted_ = trusted_;
  for (auto entry = matrices_.lower_bound(prefix);
       entry != matrices_.end() && entry->first.starts_with(prefix);
       entry = matrices_.erase(entry)) {
    taken.Put(entry->first.substr(prefix.size()), std::move(entry->second));
  }
  return taken;
}

Indices Arrays::TakeCounts(const std::string& name, const Indices& highest) {
  const Matrix values = TakeNonNegative(name, 1, highest.size());
  Indices counts;
  for (const double value : values[0]) {
    const auto most = static_cast<double>(highest[counts.size()]);
    if (value > most && !trusted_) {
      throw Error(Cause::kInvalid, "the statistics' {} are too large", name);
    }
    counts.push_back(static_cast<std::size_t>(std::min(value, most)));
  }
  return counts;
}

Matrix Arrays::Take(const std::string& name, std::size_t rows, std::size_t columns) {
  auto entry = matrices_.extract(name);
  if (entry.empty() || entry.mapped().rows() != rows || entry.mapped().columns() != columns) {
    throw Error(Cause::kInvalid, "the statistics lack {} of {} x {}", name, rows, columns);
  }
  if (!trusted_ &&
      !std::ranges::all_of(entry.mapped().values(), [](double x) { return std::isfinite(x); })) {
    throw Error(Cause::kInvalid, "the statistics' {} are not finite", name);
  }
  return std::move(entry.mapped());
}

Matrix Arrays::TakeNonNegative(const std::string& name, std::size_t rows, std::size_t columns) {
  Matrix matrix = Take(name, rows, columns);
  if (!trusted_ && std::ranges::any_of(matrix.values(), [](double x) { return x < 0; })) {
    throw Error(Cause::kInvalid, "the statistics' {} are negative", name);
  }
  return matrix;
}

}  // namespace efda
