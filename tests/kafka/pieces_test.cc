// Large values on a compacted partition, and the partitions of rows. Neither needs a broker.
#include "kafka/pieces.h"

#include "kafka/cluster.h"
#include "kafka/routing.h"
#include "testing/errors.h"
#include "testing/samples.h"

namespace efda::kafka {
namespace {

using test::Fails;

class Pieces : public testing::Test {
 protected:
  struct Entry {
    std::string key;
    std::optional<std::string> value;
  };

  static std::string Large(char fill, double pieces) {
    std::string value(static_cast<std::size_t>(pieces * kPieceBytes), fill);
    return value;
  }

  // As a broker does to the segments before `end`: it keeps only each key's latest there.
  void Compact(std::size_t end) {
    std::vector<Entry> kept;
    for (std::size_t i = 0; i < log_.size(); ++i) {
      bool is_replaced = false;
      for (std::size_t j = i + 1; j < end; ++j) is_replaced |= log_[j].key == log_[i].key;
      if (!is_replaced) kept.push_back(log_[i]);
    }
    log_ = kept;
  }

  [[nodiscard]] PieceCollector Collect() const {
    PieceCollector collector;
    for (const auto& [key, value] : log_) collector.Add(key, value);
    return collector;
  }

  // The first letter of each version that a follower gets.
  [[nodiscard]] std::string Follow() const {
    PieceFollower follower("a");
    std::string versions;
    for (const auto& [key, value] : log_) {
      const auto sealed = value ? follower.Add(key, *value) : std::nullopt;
      if (sealed) versions += Unseal(*sealed)[0];
    }
    return versions;
  }

  std::vector<Entry> log_;
  PieceWriter writer_{[this](std::string_view key, std::optional<std::string_view> value) {
    log_.push_back({std::string(key), std::optional<std::string>(value)});
  }};
};

TEST_F(Pieces, TheLatestValuesSurviveCompactionToAnyPoint) {
  writer_.Replace("a", Seal(Large('x', 3.5)));
  writer_.Append("b", "one");
  writer_.Replace("gone", "soon");
  writer_.Replace("a", Seal(Large('y', 1.5)));
  writer_.Append("b", "two");
  writer_.Replace("gone", "");
  writer_.Replace("a", Seal(Large('z', 2.5)));
  EXPECT_EQ(Follow(), "xyz");

  const std::vector<Entry> whole = log_;
  for (std::size_t end = 0; end <= whole.size(); ++end) {
    log_ = whole;
    Compact(end);
    EXPECT_TRUE(Follow().ends_with('z')) << end;

    PieceCollector collector = Collect();
    EXPECT_EQ(collector.Counts(), (PieceCounts{{"a", 3}, {"b", 2}}));
    EXPECT_TRUE(Unseal(collector.Take("a")) == Large('z', 2.5));
    EXPECT_EQ(collector.Take("b"), "onetwo");
  }
}

TEST_F(Pieces, AMissingOrDamagedPieceIsNoticed) {
  writer_.Replace("a", Seal(Large('x', 2.5)));
  log_[1].value->at(7) ^= 1;
  EXPECT_THAT([&] { Unseal(Collect().Take("a")); }, Fails(Cause::kInvalid, "damaged"));

  log_.erase(log_.begin() + 1);
  EXPECT_THAT([&] { Collect().Take("a"); }, Fails(Cause::kInvalid, "missing"));
  EXPECT_EQ(Follow(), "");
}

TEST(Routing, EveryRowGoesOnceAndInOrderToItsIdsPartition) {
  const Batch batch = test::MixedBatch(200);
  std::map<std::int32_t, Indices> expected;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    expected[batch.ids[row].empty() ? 2 : PartitionOf(batch.ids[row], 5)].push_back(row);
  }

  const std::map<std::int32_t, Batch> routed = Route(batch, 5, 2);
  ASSERT_EQ(routed.size(), 5);
  for (const auto& [partition, rows] : routed) {
    rows.Check();
    EXPECT_EQ(test::Lines(rows), test::Lines(test::WithRows(batch, expected[partition])));
  }
}

TEST(Secrets, AreTakenOutOfText) {
  const Properties properties{{"sasl.password", "hunter2"}, {"sasl.username", "ann"}};
  EXPECT_EQ(Redacted("ann: hunter2, hunter2", properties), "ann: [secret], [secret]");
}

}  // namespace
}  // namespace efda::kafka
