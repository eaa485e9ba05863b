// Numbers that break other classifiers.
#include <cmath>

#include "testing/model_checks.h"

namespace efda::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::Pair;

constexpr std::uint64_t kSeeds = 5;

double LogOdds(const Posterior& posterior) {
  return std::log(posterior.of.at("a")) - std::log(posterior.of.at("b"));
}

// Two features, of which the class c0's second is this function of its first.
Batch WithDegenerateClass(std::size_t rows, std::uint64_t seed, double (*second)(double)) {
  Batch batch = Population({.classes = 2, .features = 2, .spread = 0, .seed = seed}).Draw(rows);
  const View<double> numbers = NumbersOf(batch);
  for (std::size_t row = 0; row < rows; ++row) {
    if (batch.labels[row] != "c0") continue;
    numbers[row][0] += 4;
    numbers[row][1] = second(numbers[row][0]);
  }
  return batch;
}

class HardNumbers : public KindTest {};
INSTANTIATE_TEST_SUITE_P(, HardNumbers, testing::ValuesIn(kKinds), KindTest::Name);

TEST_P(HardNumbers, AConstantFeatureChangesNothing) {
  const auto with = [](const Batch& batch, double value) {
    return WithColumn(batch, "constant", [value](std::size_t) { return value; });
  };
  for (const std::size_t rows : {4, 30, 1000}) {
    Population population;
    const Batch training = population.Draw(rows);
    const Batch fresh = population.Draw(100);
    const Posteriors expected = PredictAfter(With(), training, fresh);

    Model model = Trained(With(), with(training, 7));
    EXPECT_LT(LargestDifference(Predict(model, with(fresh, 7)), expected), 1e-4) << rows;
    EXPECT_LT(LargestDifference(Predict(model, with(fresh, 8)), expected), 1e-4) << rows;
  }
}

TEST_P(HardNumbers, ADegenerateClassWinsOnItsOwnRows) {
  for (const auto second : {+[](double) { return 3.0; }, +[](double x) { return 2 * x; }}) {
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
      const Batch fresh = WithDegenerateClass(400, seed + kSeeds, second);
      Posteriors own = PredictAfter(With(), WithDegenerateClass(200, seed, second), fresh);
      std::erase_if(own, [&](const Posterior& other) { return fresh.labels[other.row] != "c0"; });
      EXPECT_GT(Accuracy(own, fresh), 0.9);
    }
  }
}

TEST_P(HardNumbers, NoRowsThenOneClassThenOneRowEach) {
  Model model(With());
  const Batch fresh = BatchOf({{0, 0}, {5, 5}});
  EXPECT_THAT(Predict(model, fresh)[0].of, IsEmpty());

  Stream(model, BatchOf({{0, 0}}, {"a"}));
  EXPECT_THAT(Predict(model, fresh)[1].of, ElementsAre(Pair("a", 1)));

  Stream(model, BatchOf({{5, 5}}, {"b"}));
  const Posteriors posteriors = Predict(model, fresh);
  EXPECT_GT(LogOdds(posteriors[0]), 0);
  EXPECT_LT(LogOdds(posteriors[1]), 0);
}

TEST_P(HardNumbers, AClassOfOneRowWinsNearThatRow) {
  Model model = Trained(With(), Population().Draw(300));
  Stream(model, BatchOf({{9, 9, 9, 9}}, {"rare"}));
  EXPECT_EQ(Predict(model, BatchOf({{8.5, 9.5, 9, 8}}))[0].Top(), "rare");
}

TEST_P(HardNumbers, FewRowsOfNoiseGiveAboutThePriors) {
  constexpr std::uint64_t kTrials = 20;
  double mean = 0;
  double worst = 0;
  for (std::uint64_t seed = 0; seed < kTrials; ++seed) {
    Population noise({.classes = 2, .features = 37, .spread = 0, .seed = seed});
    const Batch training = noise.DrawBalanced(14);
    const double confidence = Confidence(PredictAfter(With(), training, noise.Draw(200)));
    mean += confidence / kTrials;
    worst = std::max(worst, confidence);
  }

  RecordProperty("mean_confidence", std::to_string(mean));
  RecordProperty("worst_confidence", std::to_string(worst));
  EXPECT_LT(mean, 0.65);
  EXPECT_LT(worst, 0.8);
}

TEST_P(HardNumbers, WithFewRowsOfManyClassesConfidenceIsCloseToAccuracy) {
  for (const double spread : {0.1, 0.25, 0.4}) {
    double accuracy = 0;
    double confidence = 0;
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
      Population population({.classes = 20, .features = 128, .spread = spread, .seed = seed});
      const Batch training = population.DrawBalanced(160);
      const Batch fresh = population.Draw(500);
      const Posteriors posteriors = PredictAfter(With(), training, fresh);
      accuracy += Accuracy(posteriors, fresh) / kSeeds;
      confidence += Confidence(posteriors) / kSeeds;
    }

    RecordProperty(fmt::format("spread_{}", spread),
                   fmt::format("{:.3f} sure, {:.3f} right", confidence, accuracy));
    EXPECT_NEAR(confidence, accuracy, 0.1) << spread;
  }
}

TEST_P(HardNumbers, ManyClassesOfOneRowAreNoWorseThanAGuess) {
  if (Is("qda") || Is("rda")) GTEST_SKIP() << "a covariance for each class takes long";
  for (const std::size_t repeats : {0, 2, 4, 8}) {
    Population population({.classes = 40, .features = 300, .spread = 0.05});
    const Batch training = population.DrawBalanced(40 + repeats);
    const Batch fresh = population.Draw(200);
    EXPECT_LT(LogLoss(PredictAfter(With(), training, fresh), fresh), std::log(40) + 0.5) << repeats;
  }
}

TEST_P(HardNumbers, AFeaturesOriginAndUnitDoNotMatter) {
  for (const auto& [scale, shift] : {std::pair(1.0, 1.7e9), {1e-6, 0}, {1e6, 0}}) {
    if (Is("pda") && scale != 1) continue;  // Its penalty has units.
    for (const std::size_t rows : {8, 500}) {
      Population population;
      std::array batches{population.Draw(rows), population.Draw(100)};
      const Posteriors expected = PredictAfter(With(), batches[0], batches[1]);

      for (Batch& batch : batches) {
        const View<double> numbers = NumbersOf(batch);
        for (std::size_t i = 0; i < batch.rows; ++i) numbers[i][1] = numbers[i][1] * scale + shift;
      }
      EXPECT_LT(LargestDifference(PredictAfter(With(), batches[0], batches[1]), expected), 1e-4)
          << scale << " x + " << shift;
    }
  }
}

TEST_P(HardNumbers, AFarClassDoesNotBlurTwoCloseOnes) {
  // The log-odds of c0 against c1 are 1/2 - x.
  Batch training = Population({.features = 1, .spread = 0}).Draw(9000);
  const std::map<std::string_view, double> means{{"c0", 0}, {"c1", 1}, {"c2", 10'000}};
  for (std::size_t row = 0; row < training.rows; ++row) {
    NumbersOf(training)[row][0] += means.at(training.labels[row]);
  }

  Model model = Trained(With(), training);
  for (const double x : {-1.0, 0.1, 0.5, 0.77, 2.0}) {
    EXPECT_NEAR(Predict(model, BatchOf({{x}}))[0].of["c0"], 1 / (1 + std::exp(x - 0.5)), 0.12) << x;
  }
}

class HardFormulas : public KindTest {};
INSTANTIATE_TEST_SUITE_P(, HardFormulas, testing::ValuesIn(kOrderFreeKinds), KindTest::Name);

TEST_P(HardFormulas, AFarClassCostsTwoCloseOnesNoPrecision) {
  // Each class has mean - 1 and mean + 1, so its variance is 1, and a's log-odds are 1/2 - x.
  Batch training = BatchOf({{-1}, {1}, {0}, {2}, {9999}, {10001}}, {"a", "a", "b", "b", "c", "c"});
  training = WithRows(training, [] {
    Indices rows = Sequence(6000);
    for (std::size_t& row : rows) row %= 6;
    return rows;
  }());

  for (const auto& [estimate, tolerance] : {std::pair("mle", 1e-4), {"shrunk", 1e-2}}) {
    Model model = Trained(With({{"estimate", estimate}}), training);
    for (const double x : {-1.5, 0.1, 0.5, 0.77, 2.0}) {
      EXPECT_NEAR(Predict(model, BatchOf({{x}}))[0].of["a"], 1 / (1 + std::exp(x - 0.5)),
                  tolerance);
    }
  }
}

class HardStatistics : public KindTest {};
INSTANTIATE_TEST_SUITE_P(, HardStatistics, testing::ValuesIn(kStatisticsKinds), KindTest::Name);

TEST_P(HardStatistics, AHugeValueGoesToTheClassThatIsHigherAndWider) {
  Model model = Trained(With(), BatchOf({{-1}, {0}, {1}, {7}, {10}, {13}},  //
                                        {"a", "a", "a", "b", "b", "b"}));
  for (const Posterior& posterior : Predict(model, BatchOf({{1e30}, {1e100}, {1e130}}))) {
    // Out there, Student's t leaves each class a share; and rda may have given them one width.
    EXPECT_GE(posterior.of.at("b"), Is("rda") ? 0.5 : Is("qda") ? 0.6 : 1);
  }
}

TEST(WildValues, CountAsMissingOnceTheRangeIsKnown) {
  const Batch wild = BatchOf({{1e30, 1}, {-1e100, 1}, {1e130, 1}});
  Model model = Trained({.kind = "auto"}, Population({.features = 2}).Draw(100));
  EXPECT_LT(LargestDifference(Predict(model, wild), Predict(model, BatchOf({3, {NAN, 1}}))), 1e-6);
}

TEST(WildValues, GoToTheClassThatIsHigherAndWiderUntilThen) {
  Model model = Trained({.kind = "auto"}, BatchOf({{-1}, {0}, {1}, {7}, {10}, {13}},  //
                                                  {"a", "a", "a", "b", "b", "b"}));
  for (const Posterior& posterior : Predict(model, BatchOf({{1e30}, {1e100}, {1e130}})))
    EXPECT_GT(posterior.of.at("b"), 0.99);
}

TEST_P(HardNumbers, TwoThousandFeaturesDoNotUnderflow) {
  Population population({.features = 2000, .spread = 0.3});
  const Batch training = population.DrawBalanced(60);
  const Batch fresh = population.Draw(30);
  // These class means are as rough as can be, so pda smooths much of them away.
  EXPECT_GE(Accuracy(PredictAfter(With(), training, fresh), fresh), Is("pda") ? 0.5 : 1);
}

TEST_P(HardNumbers, AnUnseenCategoryHasModestOdds) {
  Batch training{.rows = 4, .labels = TextColumn::Of({"a", "a", "b", "b"})};
  training.categories = {TextColumn::Of({"red", "red", "blue", "blue"}, "colour")};
  const Batch fresh{.rows = 2, .categories = {TextColumn::Of({"green", "red"}, "colour")}};

  const Posteriors posteriors = PredictAfter(With(), training, fresh);
  EXPECT_NEAR(LogOdds(posteriors[0]), 0, Is("glm") ? 0.5 : 1e-5);
  if (Is("glm")) return;  // It learns nothing about red while only one class is known.
  EXPECT_THAT(LogOdds(posteriors[1]), AllOf(testing::Gt(0), testing::Lt(5)));
}

TEST_P(HardFormulas, NanIsMissing) {
  Model model = Trained(With({{"estimate", "mle"}}),
                        BatchOf({{-1, 1}, {1, 2}, {0, 5}, {2, 3}}, {"a", "a", "b", "b"}));
  const Posteriors posteriors = Predict(model, BatchOf({{NAN, NAN}, {2, NAN}}));
  EXPECT_NEAR(LogOdds(posteriors[0]), 0, 1e-4);
  EXPECT_NEAR(LogOdds(posteriors[1]), 0.5 - 2, 1e-4);
}

TEST_P(HardNumbers, AMissingValueIsNotTakenForAnyOther) {
  // x0 tells the classes apart, and x1 is noise around 100.
  Batch training = Population({.classes = 2, .features = 2, .spread = 0}).DrawBalanced(2000);
  for (std::size_t row = 0; row < training.rows; ++row) {
    NumbersOf(training)[row][0] += training.labels[row] == "c0" ? -1 : 1;
    NumbersOf(training)[row][1] += row % 5 == 0 ? NAN : 100;
  }

  Posteriors posteriors = PredictAfter(With(), training, BatchOf({{NAN, 100}, {1, NAN}}));
  EXPECT_NEAR(posteriors[0].of["c1"], 0.5, 0.1);
  EXPECT_NEAR(posteriors[1].of["c1"], 1 / (1 + std::exp(-2)), 0.1);
}

TEST_P(HardNumbers, InfiniteAndOverflowingValuesAreRefused) {
  const Batch training = Population().Draw(50);
  Model model = Trained(With(), training);
  for (const double value : {HUGE_VAL, -HUGE_VAL, 1e200}) {
    EXPECT_THAT(Refusals(model, BatchOf({{0, NAN, value, 0}}, {"new"})),
                ElementsAre(AllOf(Field(&Refusal::cause, Cause::kBadValue),
                                  Field(&Refusal::column, "x2"))));
  }
  EXPECT_TRUE(SameState(model, Trained(With(), training)));
}

// Rows that count three times, and the same as copies.
std::pair<Batch, Batch> WeightedAndCopied(Batch batch,
                                          const std::function<bool(std::size_t)>& is_heavy) {
  Indices copies;
  std::vector<double> weights;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    copies.insert(copies.end(), is_heavy(row) ? 3 : 1, row);
    weights.push_back(is_heavy(row) ? 3 : 1);
  }

  Batch copied = WithRows(batch, copies);
  batch.weights = std::move(weights);
  return {std::move(batch), std::move(copied)};
}

TEST_P(HardNumbers, WeightsTeachAsMuchAsCopies) {
  Population population({.classes = 2, .features = 2});
  const auto tilted = [](Batch batch) {
    return WeightedAndCopied(batch, [&batch](std::size_t row) {
      return batch.labels[row] == "c0" && NumbersOf(batch)[row][0] > 0;
    });
  };
  const Batch plain = population.Draw(4000);
  const auto [weighted, copied] = tilted(plain);
  const Batch test = tilted(population.Draw(4000)).second;
  const auto loss = [&](const Batch& training) {
    return LogLoss(PredictAfter(With(), training, test), test);
  };

  EXPECT_GT(loss(plain), 1.05 * loss(weighted));
  EXPECT_LT(loss(weighted), 1.01 * loss(copied));
}

TEST_P(HardStatistics, AWeightOfThreeIsThreeCopies) {
  Population population;
  const auto [weighted, copied] =
      WeightedAndCopied(population.Draw(20), [](std::size_t row) { return row % 2 == 0; });

  const Batch fresh = population.Draw(100);
  EXPECT_LT(
      LargestDifference(PredictAfter(With(), weighted, fresh), PredictAfter(With(), copied, fresh)),
      1e-4);
}

TEST_P(HardNumbers, AWeightOfZeroHasNoEffectAndABadOneIsRefused) {
  const Batch training = Population().Draw(50);
  Model model = Trained(With(), training);

  Batch batch = BatchOf({4, {9, 9, 9, 9, 9}}, {4, "new"});
  batch.weights = {0, -1, NAN, HUGE_VAL};
  EXPECT_THAT(Refusals(model, batch), ElementsAre(Field(&Refusal::row, 1), Field(&Refusal::row, 2),
                                                  Field(&Refusal::row, 3)));
  EXPECT_TRUE(SameState(model, Trained(With(), training)));
}

// Stream() and Predict() check each posterior.
TEST_P(HardNumbers, DegenerateRowsGiveFinitePosteriors) {
  Batch extreme_weights = Population().Draw(6);
  extreme_weights.weights = {1e-15, 1e15, 1e-15, 1e15, 1, 1e-15};

  const std::vector<Batch> batches{
      BatchOf({{7, 7}, {7, 7}, {7, 7}}, {"a", "b", "a"}),
      BatchOf({{1, 7}, {2, 7}, {1, 7}, {2, 7}}, {"a", "b", "a", "b"}),
      BatchOf({{1, 2}, {2, 4}, {3, 6}, {5, 10}}, {"a", "b", "a", "b"}),
      BatchOf({{NAN, 1}, {2, NAN}, {NAN, 3}, {NAN, NAN}, {1, 1}}, {"a", "b", "a", "c", "b"}),
      BatchOf({{1e130, 1e-300}, {-1e130, 0}, {0, 2e-300}, {1, 5e-324}}, {"a", "b", "a", "b"}),
      WithDegenerateClass(50, 1, [](double) { return 3.0; }),
      WithDegenerateClass(50, 1, [](double x) { return 2 * x; }),
      Population({.classes = 2, .features = 37}).Draw(14),
      extreme_weights};

  for (const char* estimate : {"mle", "shrunk"}) {
    for (const Batch& batch : batches) {
      SCOPED_TRACE(fmt::format("{}, from {}", estimate, Lines(batch)[0]));
      Model model(With({{"estimate", estimate}}));
      Stream(model, batch);
      for (const double value : {0.0, 1e100, -1e130, double{NAN}}) {
        Predict(model, BatchOf({std::vector(batch.width(), value)}));
      }
    }
  }
}

TEST_P(HardFormulas, TheDefaultTendsToTheTextbookEstimate) {
  std::map<std::size_t, double> gaps;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    for (const std::size_t rows : {200, 2000, 20'000}) {
      Population population({.seed = seed});
      const Batch fresh = population.Draw(100);
      const Batch training = population.Draw(rows);
      const double gap =
          LargestDifference(PredictAfter(With({{"estimate", "mle"}}), training, fresh),
                            PredictAfter(With(), training, fresh));
      gaps[rows] = std::max(gaps[rows], gap);
    }
  }

  RecordProperty("largest_gaps", testing::PrintToString(gaps));
  EXPECT_LT(gaps[2000], gaps[200]);
  EXPECT_LT(gaps[20'000], gaps[2000]);
  EXPECT_LT(gaps[20'000], Is("qda") ? 0.05 : 0.03);
}

class HardFamilies : public KindTest {};
INSTANTIATE_TEST_SUITE_P(, HardFamilies, testing::ValuesIn(kFamilyKinds), KindTest::Name);

TEST_P(HardFamilies, ACountThatWasAlwaysZeroHasModestOdds) {
  for (const double other : {0, 2}) {
    const Batch training = BatchOf({{0}, {0}, {0}, {other}}, {"a", "b", "a", "b"});
    Spec spec = Declaring({{"x0", "poisson"}});
    EXPECT_LT(std::abs(LogOdds(PredictAfter(spec, training, BatchOf({{1}}))[0])), 5);

    spec.settings["estimate"] = "mle";
    EXPECT_TRUE(std::isfinite(LogOdds(PredictAfter(spec, training, BatchOf({{1}}))[0])));
  }
}

TEST_P(HardFamilies, AValueOutsideTheSupportIsRefusedByName) {
  for (const auto& [type, value] : {std::pair("gamma", 0.0),
                                    {"weibull(shape=3)", 0},
                                    {"weibull(shape=3)", 1e100},
                                    {"exponential", -1},
                                    {"poisson", -1},
                                    {"poisson", 0.5},
                                    {"bernoulli", 2}}) {
    Model model(Declaring({{"x0", type}}));
    EXPECT_THAT(Refusals(model, BatchOf({{1}, {value}, {1}}, {"a", "b", "c"})),
                ElementsAre(AllOf(Field(&Refusal::row, 1), Field(&Refusal::column, "x0"))))
        << type;
    EXPECT_THAT(model.Save().classes, ElementsAre("a", "c"));
  }
}

TEST_P(HardFamilies, ExtremeValuesAndWeightsGiveFinitePosteriors) {
  constexpr std::array kValues{1e-300, 1e-20, 1.0, 1.0, 1 + 1e-15, 2.0, 1e20, 1e130};
  constexpr std::array kWeights{1e-15, 1.0, 1.0, 1e15};
  std::mt19937_64 random(1);

  for (int trial = 0; trial < 400; ++trial) {
    Spec spec = Declaring({{"x0", "gamma"}, {"x1", "weibull(shape=0.5)"}, {"x2", "exponential"}});
    spec.settings["estimate"] = trial % 2 == 0 ? "shrunk" : "mle";
    Batch batch = Population({.features = 3}).DrawBalanced(8);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (double& value : NumbersOf(batch)[row]) value = kValues[random() % kValues.size()];
      batch.weights.push_back(kWeights[random() % kWeights.size()]);
    }

    Model model(spec);
    Stream(model, batch);
    ASSERT_TRUE(SameState(Model(model.Save()), model));
  }
}

}  // namespace
}  // namespace efda::test
