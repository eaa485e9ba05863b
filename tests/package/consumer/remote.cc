// Learns and predicts through the daemon of the default state directory.
#include <cstdio>

#include "client/control.h"
#include "client/trainer.h"
#include "wire/posteriors.h"

int main() {
  const std::vector<double> rows = {150, 7.0, 170, 7.5, 120, 19.0, 130, 21.0};
  const efda::Batch batch{.rows = 4,
                          .numbers = efda::Numbers(rows),
                          .names = {"grams", "length"},
                          .labels = efda::TextColumn::Of({"apple", "apple", "banana", "banana"})};

  const efda::client::Target target;
  efda::client::Control control(target);
  control.Create("fruit", {.kind = "lda"});

  efda::client::Trainer trainer(target, {.model = "fruit"});
  trainer.Send(batch);
  trainer.Flush();

  const efda::v1::Posteriors posteriors = control.Predict("fruit", batch).posteriors(0);
  const auto probabilities = efda::wire::Probabilities(posteriors)[0];
  const std::size_t best = efda::Prediction(probabilities).value();
  std::printf("%s %.4f\n", posteriors.classes(static_cast<int>(best)).c_str(), probabilities[best]);
}
