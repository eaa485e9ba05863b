// The memory that classifiers say they hold, against the allocator's own count.
#include <malloc.h>

#include "auto/streams.h"
#include "learn/online_classifier.h"
#include "testing/raw_events.h"

namespace efda::test {
namespace {

double HeapInUse() {
  const struct mallinfo2 info = mallinfo2();
  return static_cast<double>(info.uordblks + info.hblkhd);
}

// Calls `visit` for each tile of a batch, with its stamps.
template <typename Visit>
void ForEachTile(const Batch& batch, Schema& schema, Visit visit) {
  std::vector<Stamp> stamps;
  while (stamps.size() < batch.rows) stamps.push_back({static_cast<double>(stamps.size() + 1)});

  Encoder encoder(batch, schema, [](const Shape&) { return true; });
  std::vector<Refusal> refusals;
  while (std::optional<Tile> tile = encoder.Next(refusals)) {
    tile->stamps = std::span(stamps).subspan(tile->sources[0], tile->rows.size());
    visit(*tile);
  }
}

std::unique_ptr<OnlineClassifier> AutoAfter(const Batch& batch) {
  std::unique_ptr<OnlineClassifier> online = FindKind("auto").make_online({});
  Schema schema;
  ForEachTile(batch, schema, [&](const Tile& tile) {
    for (std::size_t first = 0, end = 0; first < tile.rows.size(); first = end) {
      end = online->RunEnd(tile, first);
      online->Serve(schema, tile.Slice(first, end - first), Effort::kQuick);
      online->Learn(schema, tile.Slice(first, end - first));
    }
  });
  return online;
}

std::unique_ptr<Classifier> ClassifierAfter(const char* kind, const Batch& batch) {
  Options options(kind, {});
  Schema schema;
  auto classifier = std::make_unique<Classifier>(FindKind(kind).Make(options, schema));
  ForEachTile(batch, schema, [&](const Tile& tile) { classifier->Learn(schema, tile); });
  classifier->Fit(schema, Effort::kQuick);
  return classifier;
}

// Several copies, since malloc counts the first few small blocks that are freed as still in use.
template <typename Make>
void ExpectTrueSize(std::size_t copies, Make make) {
  std::vector<decltype(make())> models;
  double said = 0;
  while (models.size() < copies) said += static_cast<double>(models.emplace_back(make())->bytes());

  const double before = HeapInUse();
  models.clear();
  EXPECT_NEAR(said / (before - HeapInUse()), 1, 0.3) << said / static_cast<double>(copies);
}

class Bytes : public testing::Test {
 protected:
  void SetUp() override {
    const double before = HeapInUse();
    const Batch batch = Population().Draw(10'000);
    if (HeapInUse() == before) GTEST_SKIP() << "a sanitizer has replaced malloc";
  }
};

TEST_F(Bytes, OfAutoOnNumbers) {
  for (const std::size_t rows : {1, 30, 500, 12'000}) {
    SCOPED_TRACE(rows);
    for (const Batch& batch : {Blobs(2, 1).Draw(rows), Persistent(rows),
                               Population({.classes = 10, .features = 32}).Draw(rows)}) {
      ExpectTrueSize(1 + 32 / (1 + rows / 100), [&] { return AutoAfter(batch); });
    }
  }
}

TEST_F(Bytes, OfAutoOnTokens) {
  for (const std::size_t rows : {1, 30, 500, 12'000}) {
    SCOPED_TRACE(rows);
    const Batch batch = RawEvents({.merchants = 5000}).Draw(rows);
    ExpectTrueSize(1 + 32 / (1 + rows / 100), [&] { return AutoAfter(batch); });
  }
}

TEST_F(Bytes, OfEveryKindsStatistics) {
  for (const Batch& batch : {Population({.classes = 10, .features = 32}).Draw(20),
                             Population({.classes = 10, .features = 32}).Draw(1500),
                             RawEvents({}).Draw(20), RawEvents({.merchants = 5000}).Draw(1500)}) {
    for (const char* kind : kKinds) {
      SCOPED_TRACE(testing::Message() << kind << ' ' << batch.rows);
      ExpectTrueSize(batch.rows < 100 ? 100 : 4, [&] { return ClassifierAfter(kind, batch); });
    }
  }
}

}  // namespace
}  // namespace efda::test
