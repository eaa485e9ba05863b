#include "output/posterior_rows.h"

#include "wire/posteriors.h"

namespace efda {

void PosteriorRows::Update(Names& names, const Texts& given) const {
  if (std::ranges::equal(given, names.given)) return;

  names = {.given = given};
  for (const std::string& name : given) names.printed.push_back(escape_(name));
}

void PosteriorRows::ForEach(const v1::Posteriors& posteriors,
                            absl::FunctionRef<void(const PosteriorRow&)> visit) {
  const View<const float> probabilities = wire::Probabilities(posteriors);
  Update(classes_, posteriors.classes());
  for (const v1::Table& extra : posteriors.extras()) {
    if (extra.name() == "contributions") Update(features_, extra.columns());
  }

  std::size_t index = 0;
  for (const v1::Posteriors::Coverage& run : posteriors.coverage()) {
    for (const std::size_t end = std::min(probabilities.rows, index + run.rows()); index < end;
         ++index) {
      visit({posteriors, classes_.printed, features_.printed, index, probabilities[index],
             run.learned()});
    }
  }
}

}  // namespace efda
