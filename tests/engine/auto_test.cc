// What the kind auto promises beyond the other kinds.
#include <cmath>
#include <random>

#include "testing/model_checks.h"
#include "testing/stored_model.h"

namespace efda::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

const Spec kAuto{.kind = "auto"};
const Spec kLda{.kind = "lda"};

// Classes of two clusters each, which no straight line parts.
class Blobs {
 public:
  Blobs(std::size_t classes, std::uint64_t seed)
      : classes_(classes), clusters_({.classes = 2 * classes, .spread = 1.3, .seed = seed}) {}

  // Each row's class is `shift` places later than usual.
  Batch Draw(std::size_t rows, std::size_t shift = 0) {
    Batch batch = clusters_.Draw(rows);
    for (std::string& name : batch.labels.values) {
      name = std::to_string((std::stoul(name.substr(1)) + shift) % classes_);
    }
    return batch;
  }

 private:
  std::size_t classes_;
  Population clusters_;
};

// The one feature says little, and a class goes on for 20 events on average.
Batch Persistent(std::size_t rows, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  std::vector<std::vector<double>> values;
  std::vector<std::string> labels;
  for (bool is_up = false; labels.size() < rows; is_up = is_up != (random() % 20 == 0)) {
    values.push_back({normal(random) + (is_up ? 1 : 0)});
    labels.emplace_back(is_up ? "up" : "down");
  }
  return BatchOf(values, labels);
}

// Each label comes after `delay` further events. Calls `between` after each event.
Posteriors StreamLate(Model& model, const Batch& batch, std::size_t delay,
                      const std::function<void(std::size_t)>& between = {}) {
  Posteriors posteriors;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const Batch event = WithIds(Unlabelled(batch.Slice(row, 1)), fmt::format("{}/", row));
    posteriors.push_back(Stream(model, event)[0]);
    posteriors.back().row = row;
    if (row >= delay) {
      const std::string label(batch.labels[row - delay]);
      model.Apply(LabelsOf({fmt::format("{}/0", row - delay)}, {label}), {}, [](const Scored&) {});
    }
    if (between) between(row);
  }
  return posteriors;
}

double LossFrom(std::size_t first, const Posteriors& posteriors, const Batch& batch) {
  return LogLoss({posteriors.begin() + static_cast<std::ptrdiff_t>(first), posteriors.end()},
                 batch);
}

Table Shown(const Model& model, const std::string& name, const std::string& feature = "") {
  for (const Table& table : model.classifier().Describe(model.schema(), model.Priors())) {
    if (table.name == name && table.feature == feature) return table;
  }
  ADD_FAILURE() << "no table " << name;
  return {};
}

std::vector<std::string> SteadyExperts(const Model& model) {
  const Table weights = Shown(model, "expert_weights");
  std::vector<std::string> names;
  for (std::size_t i = 0; i < weights.rows.size(); ++i) {
    if (!std::isnan(weights.values[i][0])) names.push_back(weights.rows[i]);
  }
  return names;
}

double Promotions(const Model& model) { return Shown(model, "drift_response").values[0][1]; }

TEST(Auto, IsTheDefault) { EXPECT_EQ(Model(Spec()).spec().kind, "auto"); }

TEST(Auto, LabelsAtRandomLeaveTheLossAtTheirEntropy) {
  Batch batch = Blobs(3, 1).Draw(4000);
  std::ranges::shuffle(batch.labels.codes, std::mt19937_64(1));
  Model model(kAuto);
  EXPECT_NEAR(LogLoss(Stream(model, batch), batch), std::log(3), 0.02);
}

TEST(Auto, ASoftLabelDoesNotLeakIntoItsOwnWeighing) {
  Batch batch = Unlabelled(Population({.spread = 0}).Draw(2000));
  batch.soft_classes = {"a", "b"};
  std::mt19937_64 random(1);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const double share = random() % 2 == 0 ? 0.1 : 0.9;
    batch.soft_labels.insert(batch.soft_labels.end(), {share, 1 - share});
  }
  EXPECT_LT(Confidence(PredictAfter(kAuto, batch, Population().Draw(500))), 0.56);
}

TEST(Auto, ItFindsHowCountsAndCategoriesInteract) {
  std::mt19937_64 random(1);
  std::poisson_distribution<int> count(3);
  std::vector<std::vector<double>> rows;
  std::vector<std::string> labels;
  TextColumn plan{.name = "plan"};
  while (rows.size() < 3000) {
    const bool is_gold = random() % 2 == 0;
    rows.push_back({1.0 * count(random), 1.0 * count(random)});
    plan.Add(is_gold ? "gold" : "basic");
    labels.emplace_back(is_gold == (rows.back()[0] > 2) ? "stays" : "leaves");
  }
  Batch batch = BatchOf(rows, labels);
  batch.categories = {plan};

  Model model(kAuto);
  Model linear(kLda);
  EXPECT_LT(LogLoss(Stream(model, batch), batch), 0.05);
  EXPECT_GT(LogLoss(Stream(linear, batch), batch), 0.6);
}

// Once within the reservoir, and once well beyond it.
TEST(Auto, ASortedFileIsNotForgotten) {
  for (const std::size_t size : {1500, 12'000}) {
    Blobs blobs(6, 1);
    const Batch training = blobs.Draw(size);
    const Batch fresh = blobs.Draw(2000);
    const double shuffled = Accuracy(PredictAfter(kAuto, training, fresh), fresh);
    Indices rows = Sequence(size);
    const auto accuracy = [&] {
      return Accuracy(PredictAfter(kAuto, WithRows(training, rows), fresh), fresh);
    };

    std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return training.labels[row]; });
    EXPECT_GT(accuracy(), shuffled - 0.03) << size << " by class";
    std::ranges::sort(rows, {},
                      [&](std::size_t row) { return training.numbers.As<double>()[4 * row]; });
    EXPECT_GT(accuracy(), shuffled - 0.03) << size << " by a feature";
  }
}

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

TEST(Auto, LabelsThatKeepStepGetTheLiveExpertsAndQueriesDoNot) {
  const Batch batch = Persistent(3000);
  Model together(kAuto);
  Model apart(kAuto);
  const Posteriors posteriors = Stream(together, batch);
  EXPECT_LT(LogLoss(posteriors, batch), 0.25);
  EXPECT_EQ(LargestDifference(StreamLate(apart, batch, 0), posteriors), 0);
  EXPECT_EQ(Shown(apart, "serving").text, "live");

  const Batch fresh = Persistent(2000, 2);
  const double best = LogLoss(PredictAfter(kLda, batch, fresh), fresh);
  EXPECT_NEAR(LogLoss(Predict(together, fresh), fresh), best, 0.03);
  EXPECT_NEAR(LogLoss(Stream(together, Unlabelled(fresh)), fresh), best, 0.03);
  EXPECT_EQ(Shown(together, "serving").text, "steady");
}

TEST(Auto, LateLabelsAreTrustedAsFarAsTheyDeserve) {
  const Batch batch = Persistent(5000);
  Model linear(kLda);
  const double steady = LossFrom(2000, Stream(linear, batch), batch);

  for (const auto& [delay, most] : {std::pair(2U, steady - 0.1), {300, steady + 0.02}}) {
    Model model(kAuto);
    EXPECT_LT(LossFrom(2000, StreamLate(model, batch, delay), batch), most) << delay;
    EXPECT_EQ(Shown(model, "serving").text, "late");
  }
}

// The first would have the smaller loss by far if they alone had the live experts.
TEST(Auto, LabelledEventsGetWhatUnlabelledOnesAmongThemGet) {
  const Batch truth = Persistent(8000);
  Batch bursts = truth;
  const auto is_hidden = [](std::size_t row) { return row / 200 % 2 == 0; };
  for (std::size_t row = 0; row < bursts.rows; ++row) {
    if (is_hidden(row)) bursts.labels.values[row].clear();
  }

  Model model(kAuto);
  std::array<Posteriors, 2> parts;
  for (const Posterior& posterior : Stream(model, bursts)) {
    if (posterior.row >= 2000) parts.at(is_hidden(posterior.row) ? 1 : 0).push_back(posterior);
  }
  EXPECT_NEAR(LogLoss(parts[0], truth), LogLoss(parts[1], truth), 0.06);
}

TEST(Auto, ItLeavesOutTheExpertsThatItCannotAfford) {
  const auto trained = [](const Spec& spec, std::size_t features, std::size_t classes) {
    return Trained(spec, Population({.classes = classes, .features = features}).DrawBalanced(300));
  };
  EXPECT_THAT(SteadyExperts(trained(kAuto, 4, 3)), testing::SizeIs(12));
  EXPECT_THAT(SteadyExperts(trained(kAuto, 100, 30)),
              testing::AllOf(Contains("forest"), testing::Not(Contains("qda")),
                             testing::Not(Contains("efda"))));

  for (const auto& [features, classes] : {std::pair(400U, 3U), {4, 300}}) {
    Model model = trained(kAuto, features, classes);
    Model linear = trained(kLda, features, classes);
    const Batch fresh = Population({.features = features}).Draw(20);
    EXPECT_EQ(Shown(model, "serving").text, "lda alone");
    EXPECT_LT(LargestDifference(Predict(model, fresh), Predict(linear, fresh)), 1e-6);
    EXPECT_EQ(model.cost().event_ns, linear.cost().event_ns);
    EXPECT_TRUE(SameState(Model(model.Save()), model));
  }
}

TEST(Auto, WhereLdaIsRightTheOtherExpertsSleep) {
  const Batch batch = Population({.classes = 4, .features = 8, .spread = 0.6}).Draw(15'000);
  Model model(kAuto);
  Model linear(kLda);
  EXPECT_LT(LossFrom(5000, Stream(model, batch), batch),
            1.01 * LossFrom(5000, Stream(linear, batch), batch));

  EXPECT_THAT(Shown(model, "asleep").text,
              testing::AllOf(HasSubstr("mda"), HasSubstr("forest"), HasSubstr("successions")));
  EXPECT_LT(model.cost().event_ns, Trained(kAuto, batch.Slice(0, 100)).cost().event_ns / 2);
}

// Noise sends the experts to sleep, and what follows it raises no alarm.
TEST(Auto, SleepingExpertsGetANewTrial) {
  Blobs blobs(3, 1);
  Batch noise = blobs.Draw(900);
  std::ranges::shuffle(noise.labels.codes, std::mt19937_64(1));
  Model model = Trained(kAuto, noise);
  ASSERT_THAT(Shown(model, "asleep").text, testing::AllOf(HasSubstr("mda"), HasSubstr("forest")));

  const Batch batch = blobs.Draw(6000);
  Model fresh(kAuto);
  EXPECT_LT(LossFrom(4000, Stream(model, batch), batch),
            1.1 * LossFrom(4000, Stream(fresh, batch), batch));
}

TEST(Auto, LabelsThatBeginToPersistWakeTheLiveExperts) {
  const Batch batch = Persistent(1500);
  Indices rows = Sequence(6000);
  std::ranges::shuffle(rows, std::mt19937_64(1));
  Model model = Trained(kAuto, WithRows(Persistent(6000, 2), rows));
  ASSERT_THAT(Shown(model, "asleep").text, HasSubstr("successions"));

  Model linear(kLda);
  EXPECT_LT(LossFrom(500, Stream(model, batch), batch),
            LossFrom(500, Stream(linear, batch), batch) - 0.2);
}

TEST(Auto, RestartsLeaveNoTraceWhileExpertsSleepAndWake) {
  const Batch batch = Population({.spread = 0.6}).Draw(4500);
  Model unbroken(kAuto);
  Model model(kAuto);
  for (std::size_t first = 0; first < batch.rows; first += 150) {
    const Batch part = batch.Slice(first, 150);
    ASSERT_EQ(LargestDifference(Stream(model, part), Stream(unbroken, part)), 0) << first;
    model = Model(model.Save());
  }
  EXPECT_TRUE(SameState(model, unbroken));
}

TEST(Auto, ItShowsExactStatisticsAndWhatItChose) {
  Batch batch = Population().Draw(777);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    NumbersOf(batch)[row][1] = std::exp(NumbersOf(batch)[row][1]);
  }
  const Model model = Trained(kAuto, batch);
  const auto expect_as = [&](const Model& other, const char* name, const char* feature) {
    EXPECT_THAT(
        Shown(model, name, feature).values.values(),
        testing::Pointwise(testing::DoubleNear(1e-6), Shown(other, name, feature).values.values()));
  };

  expect_as(Trained(kLda, batch), "pooled_scatter", "");
  expect_as(Trained({.kind = "efda"}, batch), "sums", "x1");
  EXPECT_EQ(Shown(model, "family", "x1").text, "lognormal");
  EXPECT_THAT(Shown(model, "transform", "x1").text, HasSubstr("asinh"));
  EXPECT_EQ(Shown(model, "transform", "x0").text, "x");
}

// Through a change, so with several panels, and with labels that are still awaited.
TEST(Auto, RestartsAndQueriesLeaveNoTrace) {
  Batch batch = Persistent(2600);
  for (std::size_t row = 0; row < batch.rows; ++row)
    NumbersOf(batch)[row][0] *= row < 1300 ? 3 : -3;

  for (const Settings& settings : {Settings(), {{"half_life", "2000"}}}) {
    Model unbroken({.kind = "auto", .settings = settings});
    Model model(unbroken.spec());
    Disk disk;
    const Posteriors posteriors = StreamLate(model, batch, 7, [&](std::size_t row) {
      if (row % 171 == 0) disk.Restart(model);
      if (row % 50 == 0) Predict(model, batch.Slice(row, 1));
    });

    EXPECT_EQ(LargestDifference(posteriors, StreamLate(unbroken, batch, 7)), 0);
    EXPECT_TRUE(SameState(model, unbroken));
    EXPECT_GT(Shown(model, "drift_response").values[0][0], 0);
  }
}

// Corrections are no fair sample of the stream: none of these is of the class that was overused.
TEST(Auto, CorrectionsAreLearnedAndAreNoDrift) {
  Blobs blobs(3, 1);
  const Batch right = WithIds(blobs.Draw(6000));
  Batch wrong = right;
  for (std::size_t row = 0; row < right.rows; row += 2)
    wrong.labels.codes[row] = wrong.labels.codes[1];

  Model model = Trained(kAuto, wrong);
  const Batch fresh = blobs.Draw(2000);
  const double best = Accuracy(PredictAfter(kAuto, right, fresh), fresh);
  EXPECT_LT(Accuracy(Predict(model, fresh), fresh), best - 0.2);

  model.Apply({.rows = right.rows, .labels = right.labels, .ids = right.ids}, {}, nullptr);
  EXPECT_GT(Accuracy(Predict(model, fresh), fresh), best - 0.03);
  EXPECT_EQ(Promotions(model), 0);
}

TEST(Auto, ClassesAreJoinedAndDroppedInEveryExpert) {
  Blobs blobs(4, 1);
  Model model = Trained(kAuto, blobs.Draw(3000));
  model.ChangeClasses({.names = {{"1", "0"}, {"3", ""}}, .joins = true});
  EXPECT_THAT(model.schema().classes().texts(), testing::UnorderedElementsAre("0", "2"));

  const auto changed = [](Batch batch) {
    std::ranges::replace(batch.labels.values, std::string("1"), std::string("0"));
    std::ranges::replace(batch.labels.values, std::string("3"), std::string());
    return batch;
  };
  const Batch fresh = changed(blobs.Draw(2000));
  EXPECT_LT(LogLoss(Predict(model, fresh), fresh),
            LogLoss(PredictAfter(kAuto, changed(blobs.Draw(3000)), fresh), fresh) + 0.03);
  EXPECT_TRUE(SameState(Model(model.Save()), model));
}

// Stream() checks each posterior.
TEST(Auto, ATamperedArrayIsRefusedOrHarmless) {
  const ModelState state = Trained(kAuto, MixedBatch(40)).Save(Model::Extent::kWithoutMemory);
  const Batch batch = MixedBatch(6, 2);
  std::size_t refused = 0;

  for (const auto& [name, matrix] : state.statistics.all()) {
    const bool is_like_another = name.find("forest/1") != std::string::npos;
    if (!name.starts_with("auto/") || matrix.values().empty() || is_like_another) continue;

    for (const double value : {-1e300, 0.0, 3.0, 1e300}) {
      SCOPED_TRACE(fmt::format("{} of {}", name, value));
      ModelState changed = state;
      changed.statistics.Put(name, Matrix(matrix.rows(), matrix.columns(), value));
      try {
        Model model(std::move(changed));
        Stream(model, batch);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace efda::test
