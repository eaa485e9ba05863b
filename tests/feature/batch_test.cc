#include "feature/batch.h"

#include "base/limits.h"
#include "testing/errors.h"
#include "testing/samples.h"

namespace efda::test {
namespace {

using testing::ElementsAre;

TEST(Batch, SlicesAppendToTheWhole) {
  const Batch whole = MixedBatch(10);
  for (std::size_t cut = 0; cut <= whole.rows; ++cut) {
    Batch joined = whole.Slice(0, cut);
    const Batch rest = whole.Slice(cut, whole.rows - cut);
    joined.Check();
    rest.Check();

    joined.Append(rest);
    joined.Check();
    EXPECT_EQ(Lines(joined), Lines(whole)) << cut;
  }
}

TEST(Batch, ASliceKeepsItsPrecisionAndOnlyItsOwnTexts) {
  const Batch whole{.rows = 3,
                    .numbers = Numbers(std::array{1.0F, 2.0F, 3.0F}),
                    .labels = {.values = {"a", "b"}, .codes = {0, 1, 1}}};
  const Batch slice = whole.Slice(1, 2);
  EXPECT_THAT(slice.numbers.As<float>(), ElementsAre(2, 3));
  EXPECT_THAT(slice.labels.values, ElementsAre("b"));
}

TEST(Batch, LabelledAndUnlabelledRowsAppend) {
  Batch batch = BatchOf({{1}, {2}});
  for (const Batch& next : {BatchOf({{3}}, {"a"}), BatchOf({{4}}), BatchOf({{5}}, {"0"})}) {
    ASSERT_TRUE(batch.Matches(next));
    batch.Append(next);
  }
  EXPECT_EQ(Lines(batch), Lines(BatchOf({{1}, {2}, {3}, {4}, {5}}, {"", "", "a", "", "0"})));
}

TEST(Batch, MatchesOnlyTheSameColumns) {
  const std::vector<void (*)(Batch&)> changes{
      [](Batch& batch) { batch.names[1] = "other"; },
      [](Batch& batch) { batch.numbers.single = true; },
      [](Batch& batch) { batch.numbers.Resize(3 * batch.rows); },
      [](Batch& batch) { batch.weights.clear(); },
      [](Batch& batch) { batch.categories[0].name = "other"; }};

  EXPECT_TRUE(MixedBatch(4).Matches(MixedBatch(7)));
  for (const auto change : changes) {
    Batch batch = MixedBatch(7);
    change(batch);
    EXPECT_FALSE(MixedBatch(4).Matches(batch));
  }
}

TEST(Batch, EveryColumnMustHaveEveryRow) {
  const std::vector<void (*)(Batch&)> changes{[](Batch& batch) { batch.numbers.bytes += 'x'; },
                                              [](Batch& batch) { batch.numbers.Resize(7); },
                                              [](Batch& batch) { batch.names.pop_back(); },
                                              [](Batch& batch) { batch.weights.pop_back(); },
                                              [](Batch& batch) { batch.ids.Add("more"); },
                                              [](Batch& batch) { batch.labels.codes[3] = 4; },
                                              [](Batch& batch) { batch.categories[0].Clear(); }};

  for (const auto change : changes) {
    Batch batch = MixedBatch(4);
    change(batch);
    EXPECT_THAT([&] { batch.Check(); }, Fails(Cause::kMalformed));
  }
}

TEST(Batch, HasLimitsOnRowsAndFeatures) {
  EXPECT_THAT([] { Batch{.rows = limits::kMessageRows + 1}.Check(); }, Fails(Cause::kLimit));

  Batch wide = BatchOf({std::vector<double>(limits::kFeatures)});
  wide.categories.push_back(TextColumn::Of({"red"}, "colour"));
  EXPECT_THAT([&] { wide.Check(); }, Fails(Cause::kLimit));
}

}  // namespace
}  // namespace efda::test
