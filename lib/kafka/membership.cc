#include "kafka/membership.h"

#include <span>
#include <utility>

namespace efda::kafka {

Membership::Membership(const Cluster& cluster, const std::string& group,
                       const std::vector<std::string>& topics, OnChange on_change)
    : on_change_(std::move(on_change)),
      client_(
          cluster,
          {.type = RD_KAFKA_CONSUMER,
           .defaults = {{"session.timeout.ms", "10000"}, {"heartbeat.interval.ms", "1000"}},
           .fixed = {{"group.id", group},
                     {"enable.auto.commit", "false"},
                     {"partition.assignment.strategy", "cooperative-sticky"}},
           .on_rebalance = [this](bool assigns, const auto& list) { Rebalance(assigns, list); }}) {
  const PlaceList list(rd_kafka_topic_partition_list_new(0));
  for (const std::string& topic : topics) {
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
  }
  client_.Check(rd_kafka_subscribe(client_.handle(), list.get()), "join the group");
}

Membership::~Membership() { rd_kafka_consumer_close(client_.handle()); }

// librdkafka keeps the group's assignment apart from what it fetches, which here is nothing.
void Membership::Rebalance(bool assigns, const rd_kafka_topic_partition_list_t& list) {
  std::vector<Place> places;
  for (const auto& entry : std::span(list.elems, static_cast<std::size_t>(list.cnt))) {
    places.push_back({entry.topic, entry.partition});
  }
  on_change_(assigns, places);

  const PlaceList none(rd_kafka_topic_partition_list_new(0));
  const auto answer = assigns ? rd_kafka_incremental_assign : rd_kafka_incremental_unassign;
  const Failure ignored(answer(client_.handle(), none.get()));
}

// librdkafka tries again by itself, but would never tell why it gets no partition.
void Membership::Poll(Duration timeout) {
  const Owned<rd_kafka_message_t, rd_kafka_message_destroy> message(
      rd_kafka_consumer_poll(client_.handle(), Milliseconds(timeout)));
  if (message && message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    throw client_.Unavailable("stay in the group", rd_kafka_message_errstr(message.get()));
  }
}

}  // namespace efda::kafka
