// Learns and predicts in this process, with no daemon.
#include <cstdio>

#include "engine/model.h"

int main() {
  const std::vector<double> rows = {150, 7.0, 170, 7.5, 120, 19.0, 130, 21.0};
  const efda::Batch batch{.rows = 4,
                          .numbers = efda::Numbers(rows),
                          .names = {"grams", "length"},
                          .labels = efda::TextColumn::Of({"apple", "apple", "banana", "banana"})};
  batch.Check();

  efda::Model model(efda::Spec{.kind = "lda"});
  model.Apply(batch, efda::Time(), /*sink=*/{});
  model.Predict(batch.Slice(0, 1), [](const efda::Scored& scored) {
    const std::size_t best = efda::Prediction(scored.probabilities[0]).value();
    std::printf("%s %.4f\n", scored.classes[best].c_str(), scored.probabilities[0][best]);
  });
}
