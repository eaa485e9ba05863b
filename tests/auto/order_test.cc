// The order in which labels come says nothing about the events.
#include <cmath>
#include <map>
#include <random>

#include "auto/streams.h"
#include "testing/raw_events.h"

namespace efda::test {
namespace {

// A twentieth of the events are of the class "rare".
Batch Imbalanced(Blobs& blobs, std::size_t rows) {
  Batch batch = blobs.Draw(rows);
  for (std::string& name : batch.labels.values) name = name == "0" ? "rare" : "usual";
  return WithIds(std::move(batch));
}

// Serves the events a day at a time. `day_of` says on which day a row's label comes, and the labels
// of one day come in the order of `key`.
struct Schedule {
  const char* name;
  std::function<std::size_t(std::size_t row)> day_of;
  std::function<std::size_t(std::size_t row)> key;
};

constexpr std::size_t kDay = 500;

Posteriors Follow(Model& model, const Batch& batch, const Schedule& schedule) {
  std::map<std::size_t, Indices> labels;
  for (const std::size_t row : Sequence(batch.rows)) labels[schedule.day_of(row)].push_back(row);

  Posteriors last_day;
  for (std::size_t day = 0; day <= labels.rbegin()->first; ++day) {
    if (day * kDay < batch.rows)
      last_day = Stream(model, Unlabelled(batch.Slice(day * kDay, kDay)));
    std::ranges::stable_sort(labels[day], {}, schedule.key);
    Label(model, batch, labels[day]);
  }
  return last_day;
}

class LabelOrder : public testing::TestWithParam<std::uint64_t> {};
INSTANTIATE_TEST_SUITE_P(Seeds, LabelOrder, testing::Range<std::uint64_t>(1, 7));

// For 20 days of events.
void ExpectTheSameInAnyOrder(const Batch& batch, const Batch& fresh, std::uint64_t seed,
                             double mean_within) {
  const Posteriors in_order = PredictAfter(kAuto, batch, fresh);

  Indices random = Sequence(batch.rows);
  std::ranges::shuffle(random, std::mt19937_64(seed));
  const auto today = [](std::size_t row) { return row / kDay; };
  const auto at_the_end = [](std::size_t /*row*/) { return 20; };
  const auto is_rare = [&](std::size_t row) { return batch.labels[row] == "rare"; };
  const auto shuffled = [&](std::size_t row) { return random[row]; };
  const std::identity same;

  for (const Schedule& schedule : std::vector<Schedule>{
           {"a week late", [&](auto row) { return today(row) + 7; }, same},
           {"each day by class", today, is_rare},
           {"rare ones sooner", [&](auto row) { return today(row) + (is_rare(row) ? 0 : 8); },
            same},
           {"rare ones later", [&](auto row) { return today(row) + (is_rare(row) ? 8 : 0); }, same},
           {"random delays", [&](auto row) { return today(row) + random[row] % 10; }, shuffled},
           {"shuffled at the end", at_the_end, shuffled},
           {"backwards at the end", at_the_end, std::bit_not<std::size_t>()},
           {"rare ones last", at_the_end, is_rare},
           {"rare ones first", at_the_end, std::not_fn(is_rare)}}) {
    Model model(kAuto);
    Follow(model, batch, schedule);
    const Posteriors posteriors = Predict(model, fresh);
    EXPECT_NEAR(LogLoss(posteriors, fresh) / LogLoss(in_order, fresh), 1, 0.03) << schedule.name;
    EXPECT_NEAR(MeanOf(posteriors, "rare") / MeanOf(in_order, "rare"), 1, mean_within)
        << schedule.name;
  }
}

TEST_P(LabelOrder, AnyOrderGroupingOrDelayGivesTheSameModel) {
  Blobs blobs(20, GetParam());
  const Batch batch = Imbalanced(blobs, 20 * kDay);
  ExpectTheSameInAnyOrder(batch, Imbalanced(blobs, 10'000), GetParam(), 0.1);
}

// The regressions' last steps leave some noise in the mean probability, in any order.
TEST_P(LabelOrder, AndSoItDoesOnRawEvents) {
  RawEvents events({.classes = 2, .first_share = 0.05, .seed = GetParam()});
  const auto draw = [&events](std::size_t rows) {
    Batch batch = events.Draw(rows);
    for (std::string& name : batch.labels.values) name = name == "c0" ? "rare" : "usual";
    return WithIds(std::move(batch));
  };
  const Batch batch = draw(20 * kDay);
  ExpectTheSameInAnyOrder(batch, draw(10'000), GetParam(), 0.15);
}

// The features are noise, so the share is all there is to know.
TEST_P(LabelOrder, AClassThatIsReportedSoonerKeepsItsShareOnTheWay) {
  Blobs blobs(20, GetParam());
  Batch batch = Imbalanced(blobs, 40 * kDay);
  std::ranges::shuffle(batch.labels.codes, std::mt19937_64(1));
  const auto is_rare = [&](std::size_t row) { return batch.labels[row] == "rare"; };
  const auto share = static_cast<double>(std::ranges::count_if(Sequence(batch.rows), is_rare)) /
                     static_cast<double>(batch.rows);

  Model model(kAuto);
  const auto day_of = [&](std::size_t row) { return row / kDay + (is_rare(row) ? 1 : 15); };
  EXPECT_NEAR(MeanOf(Follow(model, batch, {"", day_of, is_rare}), "rare") / share, 1, 0.1);
}

TEST(Auto, LabelsThatStandOnlyUntilTheyAreCorrectedDoNotMakeItSure) {
  Blobs blobs(20, 1);
  const Batch batch = Imbalanced(blobs, 60 * kDay);
  Model model(kAuto);
  Posteriors posteriors;
  for (std::size_t first = 0; first < batch.rows; first += kDay) {
    Batch day = batch.Slice(first, kDay);
    posteriors = Stream(model, Unlabelled(day));
    std::ranges::fill(day.labels.values, "usual");
    Label(model, day, Sequence(kDay));
    if (first >= 20 * kDay) Label(model, batch.Slice(first - 20 * kDay, kDay), Sequence(kDay));
  }

  // Two thirds of the rare events have been corrected.
  EXPECT_THAT(MeanOf(posteriors, "rare"),
              testing::AllOf(testing::Gt(0.9 * 0.05 * 2 / 3), testing::Lt(1.1 * 0.05)));
}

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

// The class is whether the second number lies far out.
TEST(Auto, AFileSortedByAFeatureKeepsTheExpertsThatItNeeds) {
  Batch all = Population({.classes = 1, .spread = 0}).Draw(12'000);
  all.labels = {};
  for (std::size_t row = 0; row < all.rows; ++row) {
    all.labels.Add(std::abs(NumbersOf(all)[row][1]) > 0.67 ? "far" : "near");
  }
  const Batch fresh = all.Slice(10'000, 2000);
  Indices rows = Sequence(10'000);
  const double shuffled = LogLoss(PredictAfter(kAuto, WithRows(all, rows), fresh), fresh);

  std::ranges::sort(rows, {}, [&](std::size_t row) { return NumbersOf(all)[row][0]; });
  EXPECT_LT(LogLoss(PredictAfter(kAuto, WithRows(all, rows), fresh), fresh), shuffled + 0.02);
}

}  // namespace
}  // namespace efda::test
