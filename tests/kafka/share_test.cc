// Partitions' shares add up to the model of one fit, and a partition scores as that model does.
#include <deque>

#include "engine/sharing/share_tree.h"
#include "testing/errors.h"
#include "testing/model_checks.h"

namespace efda::test {
namespace {

using testing::HasSubstr;
using testing::Optional;

constexpr std::size_t kPartitions = 5;

Model Total(const ShareTree& tree) { return ModelShare(*tree.total()).Finish({"all", 1}); }

class Partitions {
 public:
  explicit Partitions(const Spec& spec) {
    for (std::size_t p = 0; p < kPartitions; ++p)
      models.push_back(ModelShare::Start(spec, kPartitions));
  }

  // Each publishes its share, and then joins its peers.
  void Exchange() {
    for (std::size_t p = 0; p < kPartitions; ++p)
      tree.Put(p, ModelShare::Of(models[p], kPartitions));
    tree.AddUp();
    for (std::size_t p = 0; p < kPartitions; ++p)
      ShareTree::Sum(tree.AllBut(p)).value().Join(models[p]);
  }

  std::deque<Model> models;
  ShareTree tree{kPartitions};
};

// Partition k gets all of class k, so each lacks the others' classes, and the last has no rows.
Batch RowsOf(const Batch& batch, std::size_t partition) {
  Indices rows;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (batch.labels[row] == "c" + std::to_string(partition)) rows.push_back(row);
  }
  return WithRows(batch, rows);
}

TEST(Shares, AddUpToOneFitHoweverOftenTheyAreExchanged) {
  const std::vector<Spec::Declaration> normals{
      {"x0", "normal"}, {"x1", "normal"}, {"x2", "normal"}, {"x3", "normal"}};
  for (const Spec& spec : {Spec{"lda"}, Spec{"qda"}, Spec{"pda"}, Spec{"efda", normals}}) {
    SCOPED_TRACE(spec.kind);
    ASSERT_EQ(ModelShare::Obstacle(spec), std::nullopt);
    Population population({.classes = kPartitions - 1});
    Partitions partitions(spec);
    Model single(spec);

    for (int round = 0; round < 3; ++round) {
      const Batch batch = population.DrawBalanced(400);
      Stream(single, batch);
      for (std::size_t p = 0; p + 1 < kPartitions; ++p) {
        Stream(partitions.models[p], RowsOf(batch, p));
      }
      partitions.Exchange();
    }

    const Batch test = population.Draw(100);
    const Posteriors expected = Predict(single, test);
    Model total = Total(partitions.tree);
    EXPECT_EQ(total.classifier().learned(), 1200);
    EXPECT_LT(LargestDifference(Predict(total, test), expected), 1e-5);
    for (Model& model : partitions.models) {
      EXPECT_LT(LargestDifference(Predict(model, test), expected), 1e-5);
    }
  }
}

// The two partitions meet the classes in opposite orders.
TEST(Shares, HaveTheQualityOfAllThatWasServed) {
  Population population({.classes = 2});
  Partitions partitions({"lda"});
  const Batch start = population.DrawBalanced(2);
  Stream(partitions.models[0], start);
  Stream(partitions.models[1], WithRows(start, {1, 0}));

  double loss = 0;
  double area = 0;
  for (std::size_t p = 0; p < 2; ++p) {
    Stream(partitions.models[p], population.Draw(2000));
    const Metrics& own = partitions.models[p].monitor().scorecard.overall();
    loss += own.Loss() / 2;
    area += own.AreaUnderCurve() / 2;
  }
  partitions.Exchange();

  const Model total = Total(partitions.tree);
  const Scorecard& scorecard = total.monitor().scorecard;
  EXPECT_EQ(scorecard.overall().events(), 4004);
  EXPECT_NEAR(scorecard.overall().Loss(), loss, 1e-12);
  EXPECT_GT(area, 0.7);
  EXPECT_NEAR(scorecard.overall().AreaUnderCurve(), area, 0.005);
  EXPECT_EQ(scorecard.Recent().events(), 2 * Scorecard::kRecent / kPartitions);
  EXPECT_NEAR(scorecard.Recent().AreaUnderCurve(), area, 0.08);
  for (std::size_t k = 0; k < 2; ++k) {
    EXPECT_EQ(scorecard.overall().Class(k).weight, total.classifier().weight(k));
  }
}

TEST(Shares, LoseAClassThatItsOnlyPartitionRetracts) {
  Partitions partitions({"lda"});
  Stream(partitions.models[0], BatchOf({{1}, {2}}, {"a", "b"}));
  Batch rare = BatchOf({{9}}, {"rare"});
  rare.ids = TextColumn::Of({"e"});
  Stream(partitions.models[1], rare);
  partitions.Exchange();
  EXPECT_EQ(partitions.models[0].schema().classes().size(), 3);

  const Batch retraction{.rows = 1, .ids = rare.ids, .retracts = true};
  EXPECT_EQ(partitions.models[1].Apply(retraction, {}, {}).retracted, 1);
  partitions.Exchange();
  EXPECT_EQ(Total(partitions.tree).schema().classes().size(), 2);
  EXPECT_EQ(partitions.models[0].schema().classes().size(), 2);
}

TEST(Shares, DoNotAddUpIfAFeatureHasTwoTypes) {
  Partitions partitions({"lda"});
  Stream(partitions.models[0], BatchOf({{1}}, {"a"}));
  Stream(
      partitions.models[1],
      {.rows = 1, .categories = {TextColumn::Of({"red"}, "x0")}, .labels = TextColumn::Of({"a"})});
  EXPECT_THAT([&] { partitions.Exchange(); }, Fails(Cause::kSchema, "\"x0\""));
}

TEST(Shares, NameWhatKeepsAModelFromMergingExactly) {
  for (const char* kind : {"auto", "rda", "fda", "mda", "glm"}) {
    EXPECT_THAT(ModelShare::Obstacle({kind}), Optional(HasSubstr("order of its events")));
  }
  EXPECT_THAT(ModelShare::Obstacle({"efda"}), Optional(HasSubstr("not declared")));
  EXPECT_THAT(ModelShare::Obstacle({"efda", {{"wear", "weibull"}}}), Optional(HasSubstr("wear")));
  EXPECT_THAT(ModelShare::Obstacle({"lda", {}, {{"half_life", "500"}}}),
              Optional(HasSubstr("half")));
  EXPECT_EQ(ModelShare::Obstacle({"lda", {}, {{"half_life", "10min"}}}), std::nullopt);
}

TEST(Shares, CarryTheWholeOfAModelThatDoesNotMerge) {
  const Batch batch = Population().Draw(600);
  for (const char* kind : {"auto", "rda", "fda", "mda", "glm"}) {
    SCOPED_TRACE(kind);
    Model learner = ModelShare::Start({kind}, 1);
    Stream(learner, batch);
    Model replica = ModelShare(ModelShare::Of(learner, 1)).Finish({"all", 1});
    EXPECT_EQ(replica.classifier().learned(), 600);
    EXPECT_LT(LargestDifference(Predict(replica, batch), Predict(learner, batch)), 1e-5);
  }
}

TEST(Shares, TakeNoFeatureWhoseFamilyWouldBeChosen) {
  Model model = ModelShare::Start({"efda", {{"x0", "normal"}}}, kPartitions);
  EXPECT_EQ(Refusals(model, BatchOf({{1, 2}}, {"a"})).size(), 1);
}

}  // namespace
}  // namespace efda::test
