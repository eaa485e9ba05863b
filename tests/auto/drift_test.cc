// How the kind auto recovers from drift.
#include <array>
#include <cmath>
#include <random>

#include "auto/streams.h"

namespace efda::test {
namespace {

Batch Stretched(Batch batch) {
  for (std::size_t row = 0; row < batch.rows; ++row) NumbersOf(batch)[row][0] *= 100;
  return batch;
}

TEST(Auto, AfterAnAbruptChangeItIsSoonAsGoodAsAFreshModel) {
  Blobs blobs(3, 1);
  const Model before = Trained(kAuto, blobs.Draw(20'000));
  EXPECT_EQ(Promotions(before), 0);

  for (const auto& [name, after] : {std::pair("a new concept", Blobs(3, 2).Draw(8000)),
                                    {"other labels", blobs.Draw(8000, 1)},
                                    {"a feature times 100", Stretched(blobs.Draw(8000))}}) {
    const Batch stream = after.Slice(0, 6000);
    const Batch queries = after.Slice(6000, 2000);
    Model model(before.Save());
    Model fresh(kAuto);

    EXPECT_LT(LossFrom(3000, Stream(model, stream), stream),
              1.1 * LossFrom(3000, Stream(fresh, stream), stream))
        << name;
    EXPECT_LT(LogLoss(Predict(model, queries), queries),
              1.1 * LogLoss(Predict(fresh, queries), queries))
        << name;
  }
}

// Three normal classes, whose best possible posteriors are known.
struct Concept {
  static constexpr std::size_t kFeatures = 6;

  Matrix means{3, kFeatures};
  std::vector<double> units = std::vector<double>(kFeatures, 1);
  double gaps = 0.2;
};

class Drifting {
 public:
  explicit Drifting(std::uint64_t seed) : random_(seed) { DrawMeans(); }

  void Change(std::size_t kind) {
    const std::size_t j = random_() % Concept::kFeatures;
    switch (kind) {
      case 0:
        return DrawMeans();
      case 1:  // Two classes trade places.
        std::ranges::swap_ranges(now_.means[j % 3], now_.means[(j + 1) % 3]);
        return;
      case 2:  // A sensor gains an offset.
        for (std::size_t k = 0; k < 3; ++k) now_.means[k][j] += 2;
        return;
      case 3:  // Or has other units.
        now_.units[j] = now_.units[j] == 1 ? 10 : 1;
        return;
      default:  // One class moves, and gaps become more or less common.
        for (double& mean : now_.means[j % 3]) mean += 0.4 * normal_(random_);
        now_.gaps = 0.4 - now_.gaps / 2 - 0.05 * static_cast<double>(j);
    }
  }

  // With the best possible log loss on it.
  std::pair<Batch, double> Draw(std::size_t count) {
    std::vector<std::vector<double>> rows(count);
    std::vector<std::string> labels;
    double loss = 0;
    for (std::vector<double>& row : rows) {
      const std::size_t k = random_() % 3;
      std::array odds{1.0, 1.0, 1.0};
      for (std::size_t j = 0; j < Concept::kFeatures; ++j) {
        const double x = now_.means[k][j] + normal_(random_);
        const bool is_gap = std::bernoulli_distribution(std::max(now_.gaps, 0.0))(random_);
        row.push_back(is_gap ? NAN : x * now_.units[j]);
        for (std::size_t other = 0; other < 3 && !is_gap; ++other) {
          odds.at(other) *= std::exp(-std::pow(x - now_.means[other][j], 2) / 2);
        }
      }
      labels.push_back(std::to_string(k));
      loss -= std::log(odds.at(k) / (odds[0] + odds[1] + odds[2]));
    }
    return {BatchOf(rows, labels), loss / static_cast<double>(count)};
  }

 private:
  void DrawMeans() {
    for (double& mean : now_.means.values()) mean = 0.5 * normal_(random_);
  }

  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  Concept now_;
};

// It is judged on the last quarter of the 20,000 events. Labels come a few hundred events late.
TEST(Auto, AfterEachOfManyDriftsItIsBackNearTheBestPossible) {
  constexpr std::size_t kEvents = 20'000;
  constexpr std::size_t kBlock = 500;
  Drifting stream(1);
  Model model(kAuto);

  for (std::size_t drift = 0; drift <= 50; ++drift) {
    double loss = 0;
    double best = 0;
    for (std::size_t first = 0; first < kEvents; first += kBlock) {
      const auto [events, least] = stream.Draw(kBlock);
      const Batch batch = WithIds(events, fmt::format("{}/{}/", drift, first));
      const Posteriors posteriors = Stream(model, Unlabelled(batch));
      Label(model, batch, Sequence(kBlock));
      if (4 * first < 3 * kEvents) continue;
      loss += LogLoss(posteriors, batch);
      best += least;
    }
    EXPECT_LT(loss / best, 1.03) << "drift " << drift;
    stream.Change(drift % 5);
  }
}

}  // namespace
}  // namespace efda::test
