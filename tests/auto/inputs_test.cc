// Rows that differ from those learned, in the ways that ordinary data does.
#include <cmath>

#include "auto/streams.h"

namespace efda::test {
namespace {

// Against lda on the same events, where that is right.
double ExcessLoss(const Batch& training, const Batch& fresh) {
  return LogLoss(PredictAfter(kAuto, training, fresh), fresh) /
         LogLoss(PredictAfter(kLda, training, fresh), fresh);
}

TEST(Auto, RowsThatAreLearnedAgainDoNotMakeItSurer) {
  Blobs blobs(3, 1);
  const Batch batch = blobs.Draw(600);
  const Batch fresh = blobs.Draw(4000);
  Model model = Trained(kAuto, batch);
  const double once = LogLoss(Predict(model, fresh), fresh);

  for (std::size_t times = 2; times <= 5; ++times) {
    Stream(model, batch);
    EXPECT_LT(LogLoss(Predict(model, fresh), fresh), 1.05 * once) << times;
  }
}

TEST(Auto, AbsentColumnsAreIntegratedOut) {
  Population population({.spread = 1.5});
  const Batch training = population.Draw(3000);
  const Batch fresh = population.Draw(2000);
  for (const Indices& columns : {Indices{0}, Indices{1, 3}, Indices{0, 1, 2}}) {
    EXPECT_LT(ExcessLoss(training, WithColumns(fresh, columns)), 1.05) << columns.size();
  }
}

TEST(Auto, AWildValueCountsAsAGap) {
  Blobs blobs(3, 1);
  Model model = Trained(kAuto, blobs.Draw(2000));
  const auto with = [fresh = blobs.Draw(200)](double value) {
    Batch batch = fresh;
    for (std::size_t row = 0; row < batch.rows; ++row) NumbersOf(batch)[row][1] = value;
    return batch;
  };

  for (const double wild : {9999.0, -1e30}) {
    EXPECT_EQ(LargestDifference(Predict(model, with(wild)), Predict(model, with(NAN))), 0);
  }
}

TEST(Auto, AnUnseenCategoryLeavesThePriors) {
  Batch batch = Population({.classes = 2, .features = 1, .spread = 0}).DrawBalanced(1000);
  Batch fresh = batch.Slice(0, 100);
  batch.categories = fresh.categories = {{.name = "shop"}};
  for (std::size_t row = 0; row < batch.rows; ++row) batch.categories[0].Add(batch.labels[row]);
  for (std::size_t row = 0; row < fresh.rows; ++row) fresh.categories[0].Add("new");

  EXPECT_LT(Confidence(PredictAfter(kAuto, batch, fresh)), 0.55);
}

TEST(Auto, ANewOrMissingLevelOfAnIdleCategoryMovesLittle) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Population population({.classes = 2, .features = 1, .spread = 1.5, .seed = seed});
    Batch batch = population.Draw(500);
    batch.categories = {{.name = "country"}};
    for (std::size_t row = 0; row < batch.rows; ++row)
      batch.categories[0].Add(row % 2 == 0 ? "NO" : "SE");
    Model model = Trained(kAuto, batch);

    const auto loss_in = [&, fresh = population.Draw(2000)](const char* country) {
      Batch rows = fresh;
      rows.categories = {{.name = "country"}};
      for (std::size_t row = 0; row < rows.rows; ++row) rows.categories[0].Add(country);
      return LogLoss(Predict(model, rows), rows);
    };
    const double known = std::max(loss_in("NO"), loss_in("SE"));
    for (const char* country : {"DK", ""}) EXPECT_LT(loss_in(country), known + 0.01) << seed;
  }
}

TEST(Auto, ARowNumberInASortedFileIsIgnored) {
  Population population;
  const Batch drawn = population.Draw(1500);
  const Batch fresh = population.Draw(1500);
  Indices rows = Sequence(drawn.rows);
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return drawn.labels[row]; });
  const double best = Accuracy(PredictAfter(kAuto, drawn, fresh), fresh);

  for (const double step : {1, 3600}) {
    const auto numbered = [step](const Batch& batch) {
      return WithColumn(batch, "row",
                        [step](std::size_t row) { return step * static_cast<double>(row); });
    };
    EXPECT_GT(
        Accuracy(PredictAfter(kAuto, numbered(WithRows(drawn, rows)), numbered(fresh)), fresh),
        best - 0.02)
        << step;
  }
}

TEST(Auto, ANewClassIsFoundFromFewExamplesAsLdaFindsIt) {
  const Batch all = Population({.classes = 21, .features = 32, .spread = 0.8}).Draw(4200);
  Indices usual;
  Indices novel;
  for (const std::size_t row : Sequence(all.rows)) {
    (all.labels[row] == "c0" ? novel : usual).push_back(row);
  }
  const Batch examples = WithRows(all, novel);
  const Batch fresh = examples.Slice(20, examples.rows - 20);

  Model model = Trained(kAuto, WithRows(all, usual));
  Model linear = Trained(kLda, WithRows(all, usual));
  for (const std::size_t first : {0, 5, 10, 15}) {
    Stream(model, examples.Slice(first, 5));
    Stream(linear, examples.Slice(first, 5));
    EXPECT_GE(Accuracy(Predict(model, fresh), fresh), Accuracy(Predict(linear, fresh), fresh))
        << first;
  }
}

// The class is whether the first number lies far out, which no straight line tells.
TEST(Auto, NoWidthIsACliff) {
  for (const std::size_t width : {50, 380, 420, 1500}) {
    Batch batch = Population({.classes = 1, .features = width, .spread = 0}).Draw(1500);
    batch.labels = {};
    for (std::size_t row = 0; row < batch.rows; ++row) {
      batch.labels.Add(std::abs(NumbersOf(batch)[row][width / 2]) > 0.67 ? "far" : "near");
    }
    const Batch fresh = batch.Slice(1000, 500);
    EXPECT_GT(Accuracy(PredictAfter(kAuto, batch.Slice(0, 1000), fresh), fresh), 0.9) << width;
  }
}

TEST(Auto, NoNumberOfClassesIsACliff) {
  for (const std::size_t classes : {30, 250, 300}) {
    Population clusters({.classes = 2 * classes, .spread = 6});
    Batch batch = clusters.Draw(30 * classes + 500);
    for (std::string& name : batch.labels.values) {
      name = std::to_string(std::stoul(name.substr(1)) % classes);
    }
    EXPECT_LT(ExcessLoss(batch.Slice(500, 30 * classes), batch.Slice(0, 500)), 0.5) << classes;
  }
}

}  // namespace
}  // namespace efda::test
