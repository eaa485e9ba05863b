#include "learn/sparse/regression_table.h"

#include <utility>

namespace efda {
namespace {

constexpr double kShareOfAPass = 0.8;

// A row goes once this little is left of its uses.
constexpr float kFewestUses = 0.01F;

}  // namespace

void RegressionTable::Reshape(const Places& classes, std::size_t count) {
  classes_ = count;
  const std::size_t earlier_counts = counts();
  const SparseRegression earlier = std::exchange(regression_, {variants_, RoomFor(count)});

  std::vector<float> blank = regression_.blank();
  blank.resize(counts() + (has_counts_ ? regression_.room() : 0));
  table_.Reshape(std::move(blank), [&](std::span<const float> before, std::span<float> after) {
    regression_.Convert(earlier, classes, before, after);
    for (std::size_t k = 0; has_counts_ && k < classes.size(); ++k) {
      if (classes[k] >= 0)
        after[counts() + static_cast<std::size_t>(classes[k])] += before[earlier_counts + k];
    }
  });
}

void RegressionTable::Grow(std::size_t classes) {
  if (classes > regression_.room()) Reshape(SamePlaces(classes_), classes);
  classes_ = std::max(classes_, classes);
}

void RegressionTable::Forget(double share) {
  unforgotten_ *= share;
  if (unforgotten_ > kShareOfAPass) return;

  const auto left = static_cast<float>(std::exchange(unforgotten_, 1));
  table_.ForEach([&](std::uint64_t /*key*/, float& uses, std::span<float> row) {
    uses = uses * left < kFewestUses ? 0 : uses * left;
    regression_.Forget(left, row);
    for (float& count : row.subspan(counts())) count *= left;
  });
}

Arrays RegressionTable::Save() const {
  Arrays arrays;
  arrays.Put("unforgotten", Matrix(1, 1, unforgotten_));
  table_.Save("", arrays);
  return arrays;
}

void RegressionTable::Load(std::size_t classes, Arrays arrays) {
  Grow(classes);
  unforgotten_ = std::clamp(arrays.Take("unforgotten", 1, 1)[0][0], kShareOfAPass, 1.0);
  table_.Load("", arrays);
}

}  // namespace efda
