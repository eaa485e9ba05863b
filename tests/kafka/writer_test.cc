// The writer against librdkafka's own mock broker, which fails on request.
#include "kafka/writer.h"

#include <librdkafka/rdkafka_mock.h>

#include "testing/errors.h"

namespace efda::test {
namespace {

using namespace std::chrono_literals;
using kafka::Writer;

// Kafka's numbers for its requests.
constexpr std::int16_t kProduce = 0;
constexpr std::int16_t kInitProducerId = 22;

class WriterTest : public testing::Test {
 protected:
  WriterTest() { rd_kafka_mock_topic_create(broker_, place_.topic.c_str(), 1, 1); }

  void Fail(std::int16_t request, rd_kafka_resp_err_t code, std::size_t times) {
    const std::vector codes(times, code);
    rd_kafka_mock_push_request_errors_array(broker_, request, codes.size(), codes.data());
  }

  kafka::Client host_{{}, {.fixed = {{"test.mock.num.brokers", "1"}}}};
  rd_kafka_mock_cluster_t* broker_ = rd_kafka_handle_mock_cluster(host_.handle());
  const kafka::Cluster cluster_{rd_kafka_mock_cluster_bootstraps(broker_)};
  const kafka::Place place_{"events", 0};
};

TEST_F(WriterTest, TellsOfALostRecordWithoutAFlush) {
  Writer writer(cluster_, {});
  writer.Open(place_.topic, Writer::Packing::kAsConfigured, 10s);
  Fail(kProduce, RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, 1);
  writer.Send(place_, "key", "value");

  const auto idle = [&] {
    for (int turn = 0; turn < 100; ++turn) writer.Poll(100ms);
  };
  EXPECT_THAT(idle, Fails(Cause::kUnavailable, "too large"));
  EXPECT_THAT([&] { writer.Send(place_, "key", "next"); }, Fails(Cause::kUnavailable, "deliver"));
}

TEST_F(WriterTest, SaysWhyItCannotFence) {
  Fail(kInitProducerId, RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE, 1000);
  Writer writer(cluster_, {.transactional_id = "owner"});
  EXPECT_THAT([&] { writer.Fence(500ms); }, Fails(Cause::kUnavailable, "take over"));
}

}  // namespace
}  // namespace efda::test
