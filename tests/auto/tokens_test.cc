// auto on raw events, with ids, and with labels that come late and in any order.
#include <cmath>

#include <fmt/core.h>

#include "auto/streams.h"
#include "learn/sparse/token_table.h"
#include "testing/raw_events.h"

namespace efda::test {
namespace {

using Type = TextColumn::Type;

Batch SortedByClass(const Batch& batch) {
  Indices rows = Sequence(batch.rows);
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return batch.labels[row]; });
  return WithRows(batch, rows);
}

TEST(Tokens, AFileSortedByClassGivesNearlyTheSameModel) {
  for (const std::size_t classes : {2, 12}) {
    RawEvents events({.classes = classes});
    const Batch batch = events.Draw(6000);
    const Batch fresh = events.Draw(4000);
    const Posteriors shuffled = PredictAfter(kAuto, batch, fresh);
    const Posteriors sorted = PredictAfter(kAuto, SortedByClass(batch), fresh);
    EXPECT_GT(Accuracy(sorted, fresh), Accuracy(shuffled, fresh) - 0.03) << classes;
  }
}

TEST(Tokens, TextWithoutMeaningCostsTheNumbersLittle) {
  Blobs blobs(3, 1);
  RawEvents noise({});
  Batch batch = blobs.Draw(5000);
  Batch fresh = blobs.Draw(5000);
  const double alone = LogLoss(PredictAfter(kAuto, batch, fresh), fresh);

  batch.categories = noise.Draw(batch.rows).categories;
  fresh.categories = noise.Draw(fresh.rows).categories;
  EXPECT_LT(LogLoss(PredictAfter(kAuto, batch, fresh), fresh), 1.03 * alone);
}

TEST(Tokens, NumbersAndWordsAddUp) {
  RawEvents events({});
  std::mt19937_64 random(1);
  const auto draw = [&](std::size_t rows) {
    const Batch batch = events.Draw(rows);
    return WithColumn(batch, "x", [&](std::size_t row) {
      return std::normal_distribution<double>(batch.labels[row][1] * 1.5)(random);
    });
  };
  Model model = Trained(kAuto, draw(6000));
  const Batch fresh = draw(4000);
  EXPECT_LT(LogLoss(Predict(model, fresh), fresh), 0.7 * events.best_loss());
}

// Each of 200 cards is stolen now and then, and stays so for about 20 of its payments.
TEST(Tokens, WhatACardHasDoneOfLateCountsInTheStream) {
  std::mt19937_64 random(1);
  std::vector<bool> stolen(200);
  std::vector<std::string> cards;
  std::vector<std::string> labels;
  for (int row = 0; row < 60'000; ++row) {
    const std::size_t card = random() % stolen.size();
    if (random() % (stolen[card] ? 20 : 80) == 0) stolen[card].flip();
    cards.push_back(fmt::format("card{}", card));
    labels.emplace_back(random() % 100 < (stolen[card] ? 80 : 2) ? "fraud" : "ok");
  }

  const Batch batch = BatchOfTexts("card", cards, labels, Type::kCategory);
  Model model(kAuto);
  const double steady = LossFrom(40'000, PredictAfter({"efda"}, batch, batch), batch);
  EXPECT_LT(LossFrom(40'000, StreamLate(model, WithIds(batch), 50), batch), 0.75 * steady);
}

TEST(Tokens, ACategoryThatTurnsOutToBeFreeTextIsReadAsText) {
  RawEvents events({});
  Batch batch = events.Draw(4000);
  Batch fresh = events.Draw(2000);
  const double as_text = LogLoss(PredictAfter(kAuto, batch, fresh), fresh);

  batch.categories[0].type = Type::kCategory;
  EXPECT_LT(LogLoss(PredictAfter(kAuto, batch, fresh), fresh), 1.05 * as_text);
}

TEST(Tokens, WordsThatChangeTheirMeaningAreLearnedAnew) {
  RawEvents events({});
  const auto draw = [&events](std::size_t rows, bool is_swapped) {
    Batch batch = events.Draw(rows);
    batch.categories.resize(1);
    for (std::string& label : batch.labels.values) {
      if (is_swapped && label != "c2") label = label == "c0" ? "c1" : "c0";
    }
    return batch;
  };
  const Batch after = draw(40'000, true);
  const Batch fresh = draw(10'000, true);

  Model model = Trained(kAuto, draw(200'000, false));
  Stream(model, after);
  EXPECT_LT(LogLoss(Predict(model, fresh), fresh),
            1.03 * LogLoss(PredictAfter(kAuto, after, fresh), fresh));
}

TEST(Tokens, IdsThatComeAgainAreLearnedAfterManyThatDidNot) {
  std::vector<std::string> ids;
  std::vector<std::string> labels;
  std::mt19937_64 random(1);
  for (int row = 0; row < 17'400; ++row) {
    const bool is_odd = row < 17'000 ? random() % 2 == 1 : row % 2 == 1;
    ids.push_back(row < 17'000 ? fmt::format("u{}", row) : is_odd ? "odd" : "even");
    labels.emplace_back(is_odd ? "odd" : "even");
  }
  const Batch batch = BatchOfTexts("user", ids, labels, Type::kCategory);
  EXPECT_GT(PredictAfter(kAuto, batch, batch.Slice(17'399, 1))[0].of.at("odd"), 0.85);
}

// The model is past the size at which it keeps all its events' tokens.
TEST(Tokens, ARunOfANewClassCostsAGrownModelNothing) {
  RawEvents events({.merchants = 30'000});
  Model model = Trained(kAuto, events.Draw(150'000));
  const Batch fresh = events.Draw(5000);
  const double before = LogLoss(Predict(model, fresh), fresh);
  const double held = Shown(model, "tokens").values[0][0];

  Stream(model, BatchOfTexts("message", std::vector<std::string>(5, "novel"),
                             std::vector<std::string>(5, "new"), Type::kText));
  Stream(model, events.Draw(5000));
  EXPECT_LT(LogLoss(Predict(model, fresh), fresh), 1.01 * before);
  EXPECT_GT(Shown(model, "tokens").values[0][0], held);
}

TEST(Tokens, AWordThatOnlyCorrectedEventsHadIsLearnedWithTheirNewLabel) {
  Batch batch = WithIds(RawEvents({}).Draw(2000));
  Indices zebras;
  for (std::size_t row = 0; row < batch.rows; row += 15) {
    batch.categories[0].values[zebras.emplace_back(row)] = "zebra";
    batch.labels.values[row] = "c0";
  }
  Model model = Trained(kAuto, batch);

  for (const std::size_t row : zebras) batch.labels.values[row] = "c1";
  Label(model, batch, zebras);
  EXPECT_GT(Predict(model, BatchOfTexts("message", {"zebra"}, {}, Type::kText))[0].of.at("c1"),
            0.9);
}

TEST(Tokens, AModelOpensAfterWeightsOfAnySize) {
  Model model({.kind = "auto", .settings = {{"half_life", "10s"}}});
  RawEvents events({});
  for (const auto& [rows, weight, time] : {std::tuple(40, 1e15, 1000.0), {1, 0.01, 9000.0}}) {
    Batch batch = events.Draw(rows);
    batch.weights.assign(rows, weight);
    batch.times.assign(rows, time);
    Stream(model, batch, std::chrono::seconds(10'000));
  }
  EXPECT_TRUE(SameState(Model(model.Save()), model));
}

TEST(Tokens, CorrectionsOverruleWrongLabels) {
  RawEvents events({});
  const Batch batch = WithIds(events.Draw(4000));
  const Batch fresh = events.Draw(4000);
  const double right = LogLoss(PredictAfter(kAuto, batch, fresh), fresh);

  Batch wrong = batch;
  for (std::string& label : std::span(wrong.labels.values).subspan(2000, 500)) {
    label = label == "c0" ? "c1" : "c0";
  }
  Model model = Trained(kAuto, wrong);
  Label(model, batch, Sequence(batch.rows));
  EXPECT_LT(LogLoss(Predict(model, fresh), fresh), 1.05 * right);
}

TEST(Tokens, ARetractionTakesTheTokensThatOnlyItHad) {
  Model model = Trained(kAuto, RawEvents({}).Draw(200));
  const auto held = [&model] { return Shown(model, "tokens").values[0][0]; };
  const double before = held();

  Stream(model, WithIds(BatchOfTexts("message", {"my secret diagnosis"}, {"c0"}, Type::kText)));
  EXPECT_GT(held(), before);
  Revise(model, RetractionOf({"e0"}));
  EXPECT_EQ(held(), before);
}

TEST(TokenTable, NewTokensAlwaysGetInAndRareOldOnesGiveWay) {
  TokenTable<float> table(100'000);
  table.Reshape({0, 7}, nullptr);
  const auto use = [&table](std::uint64_t key) {
    ++*table.Use(key);
    table.Trim();
  };

  constexpr std::uint64_t kKeys = 200'000;
  for (std::uint64_t key = 1; key <= kKeys; ++key) {
    use(key);
    if (key % 100 == 0) use(0);
    if (key < 50) use(1);
    ASSERT_LE(table.nominal_bytes(), 100'000);
  }

  EXPECT_EQ(*table.Find(0), kKeys / 100);
  EXPECT_EQ(table.Find(1), nullptr);
  for (std::uint64_t key = kKeys - 400; key <= kKeys; ++key) ASSERT_NE(table.Find(key), nullptr);
  EXPECT_EQ(table.size() + table.evicted(), kKeys + 1);

  Arrays arrays;
  table.Save("", arrays);
  TokenTable<float> loaded(100'000);
  loaded.Reshape({0, 7}, nullptr);
  loaded.Load("", arrays);
  EXPECT_EQ(loaded.size(), table.size());
  EXPECT_THAT(std::span(loaded.Find(kKeys), 2), testing::ElementsAre(1, 7));
}

}  // namespace
}  // namespace efda::test
