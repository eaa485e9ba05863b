#include <absl/strings/str_join.h>

#include "base/limits.h"
#include "engine/engine.h"
#include "testing/errors.h"
#include "testing/model_checks.h"
#include "testing/model_files.h"
#include "wire/events.h"
#include "wire/models.h"
#include "wire/parse.h"
#include "wire/posteriors.h"

namespace efda::test {
namespace {

v1::Events Encoded(const Batch& batch) {
  v1::Events events;
  wire::Encode(batch, events);
  return events;
}

auto Decoding(const std::string& bytes) {
  return [bytes] {
    v1::Events events;
    Batch batch;
    wire::Parse(bytes, events);
    wire::Decode(events, batch);
  };
}

std::string Repeated(const std::string& bytes, std::size_t count) {
  std::string repeated;
  while (count-- > 0) repeated += bytes;
  return repeated;
}

TEST(Events, RoundTripThroughBuffersThatAreReused) {
  Batch narrow{.rows = 2, .numbers = Numbers(std::array{0.1F, -0.0F})};
  narrow.labels = TextColumn::Of({"\xff", "0"});

  v1::Events sent;
  v1::Events received;
  Batch decoded;
  for (const Batch& batch : {MixedBatch(9), narrow, Batch{.rows = 3}, MixedBatch(4), Batch()}) {
    wire::Encode(batch, sent);
    wire::Parse(sent.SerializeAsString(), received);
    wire::Decode(received, decoded);
    EXPECT_EQ(Lines(decoded), Lines(batch));
    EXPECT_EQ(decoded.numbers.bytes, batch.numbers.bytes);
  }
}

TEST(Events, EveryTruncationIsRefused) {
  v1::Events events = Encoded(MixedBatch(130));
  events.set_model("m");
  events.mutable_origin()->set_producer("p");

  const std::string bytes = events.SerializeAsString();
  EXPECT_NO_THROW(Decoding(bytes)());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_THAT(Decoding(bytes.substr(0, size)), Fails(Cause::kMalformed)) << size;
  }
}

TEST(Events, PartsThatDisagreeAreRefused) {
  const std::vector<void (*)(v1::Events&)> changes{
      [](v1::Events& events) { events.set_rows(0); },
      [](v1::Events& events) { events.mutable_numbers()->set_float32(std::string(16, 0)); },
      [](v1::Events& events) { events.mutable_labels()->add_values("more"); },
      [](v1::Events& events) { events.mutable_ids()->add_codes(0); },
      [](v1::Events& events) { events.add_categories()->set_name("empty"); }};

  for (const auto change : changes) {
    v1::Events events = Encoded(MixedBatch(4));
    change(events);
    EXPECT_THAT(Decoding(events.SerializeAsString()), Fails(Cause::kMalformed));
  }
}

v1::Events WithSparse(const std::function<void(v1::SparseColumn&)>& change) {
  v1::Events events;
  events.set_rows(3);
  v1::SparseColumn& column = *events.add_sparse();
  column.set_name("bag");
  for (const std::uint32_t length : {2, 0, 1}) column.add_lengths(length);
  for (const std::uint64_t index : {1, 0, 1}) column.add_indices(index);
  change(column);
  return events;
}

TEST(Events, SparseColumnsBecomeTheirText) {
  v1::Events events = WithSparse([](v1::SparseColumn& column) {
    for (const double value : {0.1, 1.0, -3.0}) column.add_values(value);
    for (const char* token : {"red hat", "a:b"}) column.add_tokens(token);
  });
  Batch batch;
  wire::Decode(events, batch);
  events = Encoded(batch);
  wire::Decode(events, batch);

  EXPECT_EQ(batch.categories.at(0).type, TextColumn::Type::kSparse);
  EXPECT_THAT(batch.categories[0].values,
              testing::ElementsAre(R"(a\:b:0.1 red\ hat)", "", R"(a\:b:-3)"));
}

TEST(Events, SparseColumnsThatDisagreeOrWouldSwellAreRefused) {
  const auto decoding = [](const std::function<void(v1::SparseColumn&)>& change) {
    return Decoding(WithSparse(change).SerializeAsString());
  };
  EXPECT_THAT(decoding([](auto& column) { column.add_indices(5); }),
              Fails(Cause::kMalformed, "bag"));
  EXPECT_THAT(decoding([](auto& column) { column.add_values(5); }),
              Fails(Cause::kMalformed, "bag"));
  EXPECT_THAT(decoding([](auto& column) { column.add_tokens("one"); }),
              Fails(Cause::kMalformed, "bag"));
  EXPECT_THAT(decoding([](auto& column) { column.add_lengths(0); }),
              Fails(Cause::kMalformed, "bag"));

  const auto swell = [](v1::SparseColumn& column) {
    column.add_tokens(std::string(limits::kMebibyte, 'x'));
    column.add_tokens("y");
    column.set_lengths(2, 100'001);
    column.mutable_indices()->Resize(100'003, 0);
  };
  EXPECT_THAT(decoding(swell), Fails(Cause::kLimit, "64 MiB"));
}

TEST(Events, AnotherTypeOrANewerFieldIsRefused) {
  v1::Request request;
  *request.mutable_learn()->mutable_events() = Encoded(MixedBatch(4));
  EXPECT_THAT(Decoding(request.SerializeAsString()), Fails(Cause::kMalformed));
  EXPECT_THAT(Decoding(Encoded(MixedBatch(4)).SerializeAsString() + "\x78\x01"),
              Fails(Cause::kMalformed, "field 15"));
}

TEST(Parse, RefusesWhatWouldExpandHugely) {
  const std::string empty_name("\x22\x00", 2);
  const std::string empty_column("\x2a\x00", 2);
  const std::string unknown_field("\x78\x00", 2);
  for (const std::string& part : {empty_name, empty_column, unknown_field}) {
    EXPECT_THAT(Decoding(Repeated(part, limits::kMessageTexts + 1)), Fails(Cause::kLimit, "parts"));
  }

  v1::Request request;
  v1::TextColumn& ids = *request.mutable_learn()->mutable_events()->mutable_ids();
  for (std::size_t i = 0; i < limits::kMessageTexts; ++i) ids.add_values();
  EXPECT_THAT([&] { wire::Parse(request.SerializeAsString(), request); }, Fails(Cause::kLimit));

  const std::string group = '\x7b' + Repeated(unknown_field, limits::kMessageTexts) + '\x7c';
  EXPECT_THAT(Decoding(group), Fails(Cause::kMalformed, "not an"));
}

TEST(Parse, TakesTheMostRowsAndNotTooManyBytes) {
  Batch batch{.rows = limits::kMessageRows};
  batch.labels = batch.ids = TextColumn::Of({limits::kMessageRows, "text"});
  EXPECT_NO_THROW(Decoding(Encoded(batch).SerializeAsString())());
  EXPECT_THAT([] { wire::CheckSize(limits::kMessageBytes + 1); }, Fails(Cause::kLimit));
}

TEST(Posteriors, ArriveWholeAndInOrderAcrossMessages) {
  Posteriors received;
  std::vector<std::string> ids;
  std::size_t largest = 0;
  wire::PosteriorWriter writer([&](const v1::Posteriors& message) {
    const std::vector<std::string> classes(message.classes().begin(), message.classes().end());
    for (std::size_t first = 0; const v1::Posteriors::Coverage& run : message.coverage()) {
      const View<const float> rows = wire::Probabilities(message).Rows(first, run.rows());
      Collect(received)({Sequence(run.rows()), classes, rows, run.learned()});
      first += run.rows();
    }
    ids.insert(ids.end(), message.ids().begin(), message.ids().end());
    largest = std::max(largest, message.ByteSizeLong());
  });

  const Batch batch = MixedBatch(20'000);
  Posteriors sent;
  Model(Spec()).Apply(batch, {}, [&](const Scored& scored) {
    Collect(sent)(scored);
    writer.Add("m", batch.ids, scored);
  });
  writer.Flush();

  EXPECT_EQ(LargestDifference(received, sent), 0);
  EXPECT_TRUE(std::ranges::equal(received, sent, {}, &Posterior::learned, &Posterior::learned));
  EXPECT_EQ(ids, batch.ids.values);
  EXPECT_LT(largest, 200'000);
}

TEST(Posteriors, PartsThatDisagreeAreRefused) {
  v1::Posteriors message;
  message.set_rows(1);
  message.add_classes("a");
  EXPECT_THAT([&] { wire::Probabilities(message); }, Fails(Cause::kMalformed));
}

class ModelFile : public KindTest {
 protected:
  ModelFile() {
    engine_.Create("empty", With({{"estimate", "mle"}}));
    engine_.Create("full", Declaring({{"x1", "normal"}}));
    engine_.Apply("full", WithIds(MixedBatch(12)), {}, nullptr);
    bytes_ = FileOf({"empty", "full"});
  }

  std::string FileOf(const std::vector<std::string>& names) {
    std::map<std::string, const Model*> models;
    for (const std::string& name : names) models[name] = &engine_.Get(name);
    return BackupOf(models);
  }

  static auto Loading(const std::string& bytes) {
    return [bytes] { ModelsIn(bytes); };
  }

  Engine engine_;
  std::string bytes_;
};
INSTANTIATE_TEST_SUITE_P(, ModelFile, testing::ValuesIn(kKinds), KindTest::Name);

TEST_P(ModelFile, RoundTrip) {
  for (const std::size_t piece : {1, 7, 1'000'000}) {
    const auto models = ModelsIn(bytes_, piece);
    EXPECT_EQ(models.at("full").log().size(), 12);
    EXPECT_EQ(models.size(), 2);
    for (const auto& [name, model] : models) EXPECT_TRUE(SameState(model, engine_.Get(name)));
  }
}

TEST_P(ModelFile, ATruncationIsRefused) {
  for (std::size_t size = 0; size < bytes_.size(); size += size < 64 ? 1 : 7) {
    ASSERT_THAT(Loading(bytes_.substr(0, size)), Fails(Cause::kInvalid)) << size;
  }
}

TEST_P(ModelFile, AFlippedBitIsRefused) {
  for (std::size_t bit = 0; bit < 8 * bytes_.size(); bit += bit < 512 ? 1 : 29) {
    std::string flipped = bytes_;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ (1 << bit % 8));
    ASSERT_THAT(Loading(flipped), Fails(Cause::kInvalid)) << bit;
  }
}

TEST_P(ModelFile, ANewerOrLongerFileIsRefused) {
  EXPECT_THAT(Loading(bytes_ + '\0'), Fails(Cause::kInvalid, "too long"));

  bytes_[8] = 99;
  EXPECT_THAT(Loading(bytes_), Fails(Cause::kInvalid, "newer"));
}

}  // namespace
}  // namespace efda::test
