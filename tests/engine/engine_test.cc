// Named models, their specifications, and the metrics.
#include "engine/engine.h"

#include <cmath>

#include "base/limits.h"
#include "testing/errors.h"
#include "testing/model_checks.h"

namespace efda::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

auto Creating(const Spec& spec) {
  return [spec] { Engine().Create("m", spec); };
}

TEST(Engine, OnlyTheDefaultModelIsCreatedOnFirstUse) {
  Engine engine;
  const Batch batch = MixedBatch(10);
  EXPECT_THAT([&] { engine.Apply("typo", batch, {}, nullptr); }, Fails(Cause::kNotFound, "typo"));

  EXPECT_THAT(engine.models(), IsEmpty());

  EXPECT_EQ(engine.Apply(kDefaultModel, batch, {}, nullptr).learned, 9);
  EXPECT_THAT(engine.models(), ElementsAre(Key("default")));
}

TEST(Engine, ResetAndDeleteTouchOneModel) {
  const Spec spec{.features = {{"colour", "categorical"}}, .settings = {{"estimate", "mle"}}};
  Engine engine;
  for (const char* name : {"kept", "reset", "deleted"}) {
    engine.Create(name, spec);
    engine.Apply(name, MixedBatch(10), {}, nullptr);
  }

  engine.Reset("reset");
  engine.Delete("deleted");
  EXPECT_THAT([&] { engine.Reset("deleted"); }, Fails(Cause::kNotFound));
  EXPECT_THAT([&] { engine.Delete("deleted"); }, Fails(Cause::kNotFound));
  EXPECT_THAT([&] { engine.Create("kept", {}); }, Fails(Cause::kAlreadyExists, "kept"));
  EXPECT_TRUE(SameState(engine.Get("reset"), Model(spec)));
  EXPECT_TRUE(SameState(engine.Get("kept"), Trained(spec, MixedBatch(10))));
}

TEST(Engine, ChecksNames) {
  EXPECT_EQ(ModelName(""), "default");
  EXPECT_EQ(ModelName("Fraud_v2.1-eu"), "Fraud_v2.1-eu");
  for (const std::string& name :
       std::vector<std::string>{"a/b", "a b", "é", std::string(limits::kModelNameBytes + 1, 'a')}) {
    EXPECT_THAT([&] { ModelName(name); }, Fails(Cause::kInvalid));
  }
}

class Specs : public KindTest {};
INSTANTIATE_TEST_SUITE_P(, Specs, testing::ValuesIn(kKinds), KindTest::Name);

TEST_P(Specs, AnErrorNamesTheValidChoices) {
  EXPECT_THAT(Creating({.kind = "forest"}), Fails(Cause::kInvalid, GetParam()));
  EXPECT_THAT(Creating(With({{"estimate", "best"}})), Fails(Cause::kInvalid, "mle"));
  EXPECT_THAT(Creating(With({{"refresh", "never"}})), Fails(Cause::kInvalid, "always"));
  EXPECT_THAT(Creating(With({{"estimat", "mle"}})), Fails(Cause::kInvalid, "estimate"));
  EXPECT_THAT(Creating(Declaring({{"age", "gauss"}})), Fails(Cause::kInvalid, "normal"));
}

TEST_P(Specs, BadFeaturesAreRefused) {
  EXPECT_THAT(Creating(Declaring({{"", "normal"}})), Fails(Cause::kInvalid));
  EXPECT_THAT(Creating(Declaring({{"age", "normal("}})), Fails(Cause::kInvalid, "age"));
  EXPECT_THAT(Creating(Declaring({2, {"age", "normal"}})), Fails(Cause::kInvalid, "twice"));

  Spec spec = With();
  for (std::size_t j = 0; j <= limits::kFeatures; ++j) {
    spec.features.push_back({std::to_string(j), "normal"});
  }
  EXPECT_THAT(Creating(spec), Fails(Cause::kLimit));
}

TEST_P(Specs, AResolvedSpecResolvesToItself) {
  const Spec resolved = Model(Declaring({{"age", "Normal"}, {"colour", "CATEGORICAL"}})).spec();
  EXPECT_TRUE(resolved.settings.contains("estimate"));
  EXPECT_EQ(Model(resolved).spec(), resolved);
}

TEST(Scored, ThereIsNoPredictionUntilTwoClassesAreKnown) {
  EXPECT_EQ(Prediction({}), std::nullopt);
  EXPECT_EQ(Prediction(std::array{1.0F}), std::nullopt);
  EXPECT_EQ(Prediction(std::array{0.2F, 0.4F, 0.4F}), 1);
}

}  // namespace
}  // namespace efda::test
