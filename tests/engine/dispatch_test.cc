// A batch that mixes new events with known ones is taken whole, or changes nothing.
#include "testing/errors.h"
#include "testing/model_checks.h"

namespace efda::test {
namespace {

// The numbers x1 and x2, and the category x0.
Batch Events(std::vector<std::string> ids, std::vector<std::string> labels) {
  Batch batch = BatchOf({ids.size(), {1, 2}}, std::move(labels));
  batch.names = {"x1", "x2"};
  batch.categories = {TextColumn::Of({ids.size(), "red"}, "x0")};
  batch.ids = TextColumn::Of(std::move(ids));
  return batch;
}

Model Started() { return Trained({.kind = "lda"}, Events({"first", "second"}, {"a", "b"})); }

TEST(Dispatch, NumbersByPositionDoNotClashWithACategoryCalledX0) {
  Batch batch = Events({"third", "first"}, {"a", "b"});
  Model by_name = Started();
  by_name.Apply(batch, {}, {});

  batch.names.clear();
  Model by_position = Started();
  const Applied applied = by_position.Apply(batch, {}, {});
  EXPECT_THAT(applied.refusals, testing::IsEmpty());
  EXPECT_EQ(applied.learned, 1);
  EXPECT_EQ(applied.corrected, 1);
  EXPECT_TRUE(SameState(by_position, by_name));
}

TEST(Dispatch, ColumnsThatDoClashChangeNothing) {
  Batch batch = Events({"third", "first"}, {"a", "b"});
  batch.names.clear();
  batch.categories[0].name = "x1";

  Model model = Started();
  EXPECT_THAT([&] { model.Apply(batch, {}, {}); }, Fails(Cause::kSchema, "two columns"));
  EXPECT_TRUE(SameState(model, Started()));
}

}  // namespace
}  // namespace efda::test
