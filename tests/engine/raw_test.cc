// Texts, times, sparse vectors and wide categories, in every kind.
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/limits.h"
#include "testing/errors.h"
#include "testing/model_checks.h"
#include "testing/raw_events.h"
#include "testing/stored_model.h"

namespace efda::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::SizeIs;
using Type = TextColumn::Type;

class Raw : public KindTest {
 protected:
  RawEvents events_{{}};
};
INSTANTIATE_TEST_SUITE_P(Kinds, Raw, testing::ValuesIn(kKinds), KindTest::Name);

class ExactRaw : public Raw {};
INSTANTIATE_TEST_SUITE_P(Kinds, ExactRaw, testing::ValuesIn(kOrderFreeKinds), KindTest::Name);

// Each user comes so many times, one after another, and the even ones are of the class "even".
Batch Users(std::size_t first, std::size_t count, std::size_t times) {
  std::vector<std::string> users;
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < count * times; ++i) {
    const std::size_t user = first + i % count;
    users.push_back(fmt::format("u{}", user));
    labels.emplace_back(user % 2 == 0 ? "even" : "odd");
  }
  return BatchOfTexts("user", std::move(users), std::move(labels), Type::kCategory);
}

Batch Repeated(const std::vector<std::string>& values, const std::vector<std::string>& labels,
               Type type) {
  Batch batch = BatchOfTexts("x", values, labels, type);
  for (int doubling = 0; doubling < 5; ++doubling) batch.Append(Batch(batch));
  return batch;
}

std::string TopOf(Model& model, const std::string& value) {
  return Predict(model, BatchOfTexts("x", {value}, {}, Type::kUntyped))[0].Top();
}

// Naive Bayes on terms is tempered for real text, whose words are not independent as these are.
TEST_P(Raw, GainsMostOfWhatTheTruePosteriorDoes) {
  Model model = Trained(With(), events_.Draw(8000));
  const Batch fresh = events_.Draw(4000);
  const double gain = std::log(3) - events_.best_loss();
  EXPECT_GT(std::log(3) - LogLoss(Predict(model, fresh), fresh), (IsOnline() ? 0.8 : 0.5) * gain);
}

TEST_P(Raw, MessageBoundariesAndLabelsOfOnesOwnChangeNothing) {
  const Batch batch = events_.Draw(1500);
  Model whole(With());
  const Posteriors expected = Stream(whole, batch);

  Model cut(With());
  Posteriors got;
  for (std::size_t first = 0, count = 1; first < batch.rows;
       first += count, count = count % 90 + 7) {
    for (Posterior& posterior :
         Stream(cut, batch.Slice(first, std::min(count, batch.rows - first)))) {
      posterior.row += first;
      got.push_back(posterior);
    }
  }
  EXPECT_LT(LargestDifference(got, expected), 1e-5);

  Batch next = events_.Draw(1);
  const Posteriors told = Stream(whole, next);
  next.labels = TextColumn::Of({next.labels[0] == "c0" ? "c1" : "c0"});
  EXPECT_LT(LargestDifference(Stream(cut, next), told), 1e-5);
}

TEST_P(Raw, ARestartChangesNothingAndKeepsTheTypesOfPendingEvents) {
  const Batch early = WithIds(events_.Draw(300), "early");
  Model model(With());
  Stream(model, Unlabelled(early));

  Disk disk;
  disk.Store(model);
  Model restarted = disk.Load();
  const Batch later = events_.Draw(700);
  for (Model* each : {&model, &restarted}) {
    Revise(*each, LabelsOf(early.ids.values, early.labels.values));
    Stream(*each, later);
  }
  EXPECT_EQ(restarted.schema().Find("when")->type, "time");

  Model again = Exported(restarted);
  const Batch last = events_.Draw(500);
  Stream(model, last);
  Stream(again, last);
  const Batch fresh = events_.Draw(100);
  EXPECT_LT(LargestDifference(Predict(again, fresh), Predict(model, fresh)), 1e-5);
}

TEST_P(Raw, LearnsTextInAnyScript) {
  Model model = Trained(
      With(),
      Repeated({"我的银行卡丢了", "转账还没有到", "บัตรของฉันหายไปแล้ว", "โอนเงินไม่สำเร็จ",
                "Я потерял КАРТУ", "Перевод не пришёл", "Straße café", "wrong ✈️"},
               {"card", "transfer", "card", "transfer", "card", "transfer", "card", "transfer"},
               Type::kText));
  for (const char* text : {"银行卡在哪里", "บัตรหาย", "карту украли", "STRASSE", "cafe\u0301"}) {
    EXPECT_EQ(TopOf(model, text), "card") << text;
  }
  for (const char* text : {"我要转账", "อยากโอนเงิน", "где ПЕРЕВОД", "✈", "ｗｒｏｎｇ"}) {
    EXPECT_EQ(TopOf(model, text), "transfer") << text;
  }
}

TEST_P(Raw, LearnsSparseVectorsOfAnyWidthWithTheirSigns) {
  Model model = Trained(With(), Repeated({"9000000000:2.5 7:1", "9000000000:-2.5 7:1"},
                                         {"up", "down"}, Type::kSparse));
  EXPECT_EQ(TopOf(model, "9000000000:0.1"), "up");
  EXPECT_EQ(TopOf(model, "9000000000:-40 8"), "down");
}

TEST_P(Raw, TimesGoByTheirWritersClock) {
  Model model = Trained(With(), Repeated({"2024-03-04T03:10:00Z", "2024-03-04T15:10:00Z"},
                                         {"night", "day"}, Type::kTime));
  EXPECT_EQ(TopOf(model, "2025-07-19T03:55:00+12:00"), "night");
  EXPECT_EQ(TopOf(model, "2025-07-19 15:00"), "day");
}

TEST_P(Raw, CategoriesPastTheNamedOnesAreLearned) {
  Model model = Trained(With(), Users(0, limits::kCategories + 500, 2));
  const Batch late = Users(1'000'000, 200, 10);
  Stream(model, late);

  EXPECT_THAT(model.Save().levels, ElementsAre(SizeIs(limits::kCategories)));
  for (const Batch& batch : {late.Slice(0, 200), Users(0, 200, 1)}) {
    EXPECT_EQ(Accuracy(Predict(model, batch), batch), 1);
  }
  EXPECT_TRUE(SameState(Model(model.Save()), model));
}

TEST_P(Raw, AMegabyteOfTextAndAHundredThousandTokensAreLearned) {
  std::string text;
  std::string entries;
  for (int i = 0; text.size() < limits::kMebibyte; ++i) text += fmt::format("word{} ", i);
  for (int i = 0; i < 100'000; ++i) entries += fmt::format("{}:0.5 ", i);

  for (const auto& [value, type] : {std::pair(text, Type::kText), {entries, Type::kSparse}}) {
    const Batch batch =
        BatchOfTexts("x", {"other", value, "other", value}, {"a", "b", "a", "b"}, type);
    Model model = Trained(With(), batch);
    EXPECT_EQ(Accuracy(Predict(model, batch), batch), 1);
  }
}

TEST_P(Raw, ABadValueCostsItsOwnRowAndNamesItsColumn) {
  Model model = Trained(With(), events_.Draw(50));
  Batch batch = events_.Draw(5);
  batch.categories[0].values[0] = "caf\xe9";
  batch.categories[0].values[1] = std::string(limits::kValueBytes + 1, 'x');
  batch.categories[2].values[2] = "yesterday";
  batch.categories.push_back(TextColumn::Of({"", "", "", "a:inf", "a:2"}, "bag"));
  batch.categories.back().type = Type::kSparse;

  const auto refusal = [](const char* column, const char* words) {
    return AllOf(Field(&Refusal::column, column), Field(&Refusal::message, HasSubstr(words)));
  };
  EXPECT_THAT(Refusals(model, batch),
              ElementsAre(refusal("message", "UTF-8"), refusal("message", "4194304 bytes"),
                          refusal("when", "needs a time"), refusal("bag", "finite")));
  EXPECT_EQ(model.classifier().learned(), 51);
}

TEST_P(Raw, AnExplanationNamesWordsAndIdsAndAddsUp) {
  Model model = Trained(With(), events_.Draw(3000));
  Batch batch = events_.Draw(1);
  batch.categories[0].values = {"WAB, wab!"};
  batch.categories[1].values = {"m1"};
  batch.categories[2].values = {"2024-03-05T04:00:00Z"};

  int calls = 0;
  const auto check = [&](const Scored& scored) {
    ++calls;
    const std::span<const double> summary = scored.extras[0].values[0];
    const std::span<const double> parts = scored.extras[1].values[0];
    EXPECT_EQ(scored.classes[static_cast<std::size_t>(summary[0])], "c1");
    EXPECT_NEAR(std::reduce(parts.begin(), parts.end()) + summary[3], summary[2], 1e-6);

    for (const auto& [feature, text] : {std::pair("message", "wab"), {"merchant", "m1"}}) {
      EXPECT_THAT(scored.terms[0],
                  Contains(AllOf(Field(&Term::feature, feature), Field(&Term::text, text),
                                 Field(&Term::contribution, testing::Gt(0)))));
    }
    double total = 0;
    for (const Term& term : scored.terms[0]) total += term.contribution;
    EXPECT_NEAR(total + summary[3], summary[2], 1e-6);
  };
  model.Predict(batch, check, {.settings = {{"outputs", "explanation"}}});
  EXPECT_EQ(calls, 1);
}

TEST_P(Raw, AHalfLifeForgetsWords) {
  Model model =
      Trained(With({{"half_life", "20"}}), Repeated({"alpha", "beta"}, {"a", "b"}, Type::kText));
  for (int i = 0; i < 4; ++i) Stream(model, Repeated({"alpha", "beta"}, {"a", "b"}, Type::kText));
  Stream(model, Repeated({"alpha", "beta"}, {"b", "a"}, Type::kText));
  EXPECT_EQ(TopOf(model, "alpha"), "b");
}

TEST_P(Raw, ClassesCanBeJoinedAndDropped) {
  Model model =
      Trained(With(), Repeated({"one", "two", "three", "four"}, {"a", "b", "c", "d"}, Type::kText));
  model.ChangeClasses({.names = {{"c", "a"}, {"b", ""}}, .joins = true});
  for (const char* text : {"one", "three"}) EXPECT_EQ(TopOf(model, text), "a") << text;
  EXPECT_EQ(TopOf(model, "four"), "d");
}

TEST_P(Raw, SpellingsOfOneClassOrCategoryAreOne) {
  Model model = Trained(With(), Repeated({"TRUE", "FALSE", "1", "0.0"},
                                         {"True", "0", "1.0", "false"}, Type::kCategory));
  EXPECT_THAT(model.schema().classes().texts(), ElementsAre("True", "0"));
  EXPECT_THAT(model.schema().levels(0).texts(), ElementsAre("TRUE", "FALSE"));
  EXPECT_EQ(TopOf(model, "true"), "True");
}

TEST_P(ExactRaw, OrderMergingCorrectionsAndRetractionsLeaveTheModelOfOneFit) {
  const Batch batch = WithIds(events_.Draw(900));
  const Batch fresh = events_.Draw(100);
  const Posteriors expected = PredictAfter(With(), batch, fresh);

  Indices backwards = Sequence(batch.rows);
  std::ranges::reverse(backwards);
  EXPECT_LT(LargestDifference(PredictAfter(With(), WithRows(batch, backwards), fresh), expected),
            1e-6);

  Model merged = Trained(With(), batch.Slice(0, 400));
  merged.Merge(Trained(With(), batch.Slice(400, 500)));
  EXPECT_LT(LargestDifference(Predict(merged, fresh), expected), 1e-6);

  Batch wrong = batch;
  std::fill_n(wrong.labels.values.begin() + 100, 100, "c0");
  const Batch extra = WithIds(events_.Draw(200), "extra");
  Model revised = Trained(With(), wrong);
  Stream(revised, extra);
  Revise(revised, LabelsOf(batch.ids.values, batch.labels.values));
  Revise(revised, RetractionOf(extra.ids.values));
  EXPECT_LT(LargestDifference(Predict(revised, fresh), expected), 1e-6);
  EXPECT_TRUE(revised.traits().exact);
}

// Each row is one token of value 1, and one for its size, which all rows share.
TEST_P(ExactRaw, IsTheStatedNaiveBayes) {
  Model model = Trained(
      With({{"priors", "uniform"}}),
      BatchOfTexts("x", {"p", "p", "q", "p", "q"}, {"a", "a", "a", "b", "b"}, Type::kSparse));
  const auto score = [](double count, double rows) {
    const double share = (2 * rows + 1) / (10 + 2);
    return 0.35 * (std::log1p(count / (share * 0.6)) + std::log1p(rows / (share * 0.6)));
  };
  const Posteriors got = Predict(model, BatchOfTexts("x", {"p"}, {}, Type::kSparse));
  EXPECT_NEAR(got[0].of.at("a"), 1 / (1 + std::exp(score(1, 2) - score(2, 3))), 1e-6);
}

// Alone, neither shard has run out of names.
TEST_P(ExactRaw, WideCategoriesMergeAsOneFit) {
  const Batch left = Users(0, 12'000, 1);
  const Batch right = Users(9'000, 12'000, 2);
  Model single = Trained(With(), right);
  Stream(single, left);

  Model merged = Trained(With(), left);
  merged.Merge(Trained(With(), right));
  Model wide = Trained(With(), Users(50'000, 1, 1));
  wide.Merge(Exported(merged));

  const Batch all = Users(0, 22'000, 1);
  EXPECT_LT(LargestDifference(Predict(merged, all), Predict(single, all)), 1e-6);
  Stream(single, Users(50'000, 1, 1));
  EXPECT_LT(LargestDifference(Predict(wide, all), Predict(single, all)), 1e-6);
}

TEST(RawTypes, ARegressionLearnsFromWords) {
  const Batch batch = Repeated({"big house", "small house", "big flat", "small flat"},
                               {"30", "20", "15", "5"}, Type::kText);
  Model model = Trained({.kind = "glm", .settings = {{"response", "gaussian"}}}, batch);
  for (int i = 0; i < 3; ++i) Stream(model, batch);

  std::vector<double> means;
  model.Predict(batch.Slice(0, 4), [&](const Scored& scored) {
    for (std::size_t row = 0; row < 4; ++row) means.push_back(scored.extras[0].values[row][0]);
  });
  EXPECT_THAT(means, testing::Pointwise(testing::DoubleNear(1), {30, 20, 15, 5}));
}

TEST(RawTypes, AreInferredUnlessTheModelIsOlder) {
  Batch batch = RawEvents({}).Draw(200);
  batch.categories.push_back(TextColumn::Of(std::vector<std::string>(200, "1.5"), "written"));
  for (TextColumn& column : batch.categories) column.type = Type::kUntyped;
  batch.categories.push_back(TextColumn::Of(std::vector<std::string>(200, "1.5"), "as in a file"));
  batch.categories.back().type = Type::kAny;

  const auto types = [&](Model model) {
    Stream(model, batch);
    std::vector<std::string> names;
    for (const Feature& feature : model.schema().features()) names.push_back(feature.type);
    return names;
  };
  ModelState older = Model(Spec{"lda"}).Save();
  older.infers_types = false;
  EXPECT_THAT(types(Model(Spec{"lda"})),
              ElementsAre("text", "categorical", "time", "categorical", "normal"));
  EXPECT_THAT(types(Model(older)),
              ElementsAre("categorical", "categorical", "categorical", "categorical", "normal"));
}

TEST(RawTypes, AreInferredFromValuesHoweverLateTheyStart) {
  std::vector<std::string> values(2000);
  values.insert(values.end(), {"x", " x ", "y"});
  const Model model =
      Trained({"lda"}, BatchOfTexts("c", values, std::vector<std::string>(2003, "a"), Type::kAny));
  EXPECT_THAT(model.schema().levels(0).texts(), ElementsAre("x", "y"));
}

TEST(RawTypes, ALongTextWithAWideSoftLabelIsRefused) {
  Batch batch = BatchOfTexts("x", {std::string(100'000, 'x'), "short"}, {}, Type::kText);
  for (int k = 0; k < 50; ++k) batch.soft_classes.push_back(fmt::format("c{}", k));
  batch.soft_labels.assign(100, 0.02);

  Model model{Spec()};
  EXPECT_THAT(Refusals(model, batch), ElementsAre(Field(&Refusal::cause, Cause::kLimit)));
  EXPECT_EQ(model.classifier().learned(), 1);
}

TEST(RawTypes, AFeatureReadsAValueAsItsOwnType) {
  const Batch numbers = BatchOf({{1.5}, {-2}, {1}, {-3}}, {"a", "b", "a", "b"});
  Model model = Trained({"lda"}, numbers);
  const Batch texts = BatchOfTexts("x0", {" 1.5", "-2e0", "true", "-3"}, {}, Type::kText);
  EXPECT_EQ(LargestDifference(Predict(model, texts), Predict(model, numbers)), 0);
}

}  // namespace
}  // namespace efda::test
