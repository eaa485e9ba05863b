// Against librdkafka's mock broker, which can hold back one answer.
#include "kafka/membership.h"

#include <gtest/gtest.h>
#include <librdkafka/rdkafka_mock.h>

namespace efda::kafka {
namespace {

using namespace std::chrono_literals;

class MembershipTest : public testing::Test {
 protected:
  void SetUp() override { rd_kafka_mock_topic_create(brokers_.get(), "events", 1, 1); }

  [[nodiscard]] Cluster cluster() const {
    return {rd_kafka_mock_cluster_bootstraps(brokers_.get())};
  }

  Client host_{{}, {}};
  Owned<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy> brokers_{
      rd_kafka_mock_cluster_new(host_.handle(), 1)};
};

TEST_F(MembershipTest, CanLeaveInTheMidstOfItsFirstJoin) {
  constexpr std::int16_t kSyncGroup = 14;
  rd_kafka_mock_broker_push_request_error_rtts(brokers_.get(), 1, kSyncGroup, 1,
                                               RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS, 0);

  // The mock answers the first JoinGroup after three seconds, and each later one after nine.
  Membership member(cluster(), "group", {"events"}, [](bool, const auto&) {});
  for (int turn = 0; turn < 50; ++turn) member.Poll(100ms);
  EXPECT_FALSE(member.has_joined());
}

TEST_F(MembershipTest, GoesOnAfterAFaultThatPasses) {
  rd_kafka_mock_topic_set_error(brokers_.get(), "queries", RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
  Membership member(cluster(), "group", {"events", "queries"}, [](bool, const auto&) {});

  std::string faults;
  for (int turn = 0; turn < 600 && !member.has_joined(); ++turn) {
    if (const std::optional<Error> fault = member.Poll(100ms)) faults += fault->what();
  }
  EXPECT_TRUE(member.has_joined());
  EXPECT_NE(faults.find("queries"), std::string::npos) << faults;
}

}  // namespace
}  // namespace efda::kafka
