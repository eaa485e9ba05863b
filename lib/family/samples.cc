#include "family/samples.h"

namespace efda {

Moments MomentsOf(const Family& family, const std::vector<Sketch::Points>& classes) {
  const std::vector<Statistic>& statistics = family.traits().statistics;
  Moments moments(Scatter::kDiagonal);
  moments.Grow(classes.size(), statistics.size());

  for (std::size_t k = 0; k < classes.size(); ++k) {
    const auto& [values, weights] = classes[k];
    Matrix columns(statistics.size(), values.size());
    for (std::size_t i = 0; i < statistics.size(); ++i) {
      std::ranges::copy(values, columns[i].begin());
      if (statistics[i].apply) statistics[i].apply(columns[i]);
    }

    const std::vector<std::int32_t> labels(values.size(), static_cast<std::int32_t>(k));
    moments.Add(Transposed(columns), {labels, weights}, /*may_have_gaps=*/false);
  }
  return moments;
}

}  // namespace efda
