#include "kafka/membership.h"

#include <span>
#include <utility>

namespace efda::kafka {

Membership::Membership(const Cluster& cluster, const std::string& group,
                       const std::vector<std::string>& topics, OnChange on_change)
    : on_change_(std::move(on_change)),
      client_(std::make_unique<Client>(
          cluster, Client::Setup{.type = RD_KAFKA_CONSUMER,
                                 .defaults = {{"session.timeout.ms", "10000"},
                                              {"heartbeat.interval.ms", "1000"}},
                                 .fixed = {{"group.id", group},
                                           {"enable.auto.commit", "false"},
                                           {"partition.assignment.strategy", "cooperative-sticky"}},
                                 .on_rebalance = [this](bool assigns, const auto& list) {
                                   Rebalance(assigns, list);
                                 }})) {
  const PlaceList list(rd_kafka_topic_partition_list_new(0));
  for (const std::string& topic : topics) {
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
  }
  client_->Check(rd_kafka_subscribe(client_->handle(), list.get()), "join the group");
}

// Before release 2.3, librdkafka aborts on destroying a member of a cooperative group that was in
// the midst of its first join. Such a client is closed, and kept until the process ends.
Membership::~Membership() {
  rd_kafka_consumer_close(client_->handle());
  if (!has_joined_ && rd_kafka_version() < 0x020300ff) std::ignore = client_.release();
}

// librdkafka keeps the group's assignment apart from what it fetches, which here is nothing.
void Membership::Rebalance(bool assigns, const rd_kafka_topic_partition_list_t& list) {
  std::vector<Place> places;
  for (const auto& entry : std::span(list.elems, static_cast<std::size_t>(list.cnt))) {
    places.push_back({entry.topic, entry.partition});
  }
  has_joined_ |= assigns;
  on_change_(assigns, places);

  const PlaceList none(rd_kafka_topic_partition_list_new(0));
  const auto answer = assigns ? rd_kafka_incremental_assign : rd_kafka_incremental_unassign;
  const Failure ignored(answer(client_->handle(), none.get()));
}

std::optional<Error> Membership::Poll(Duration timeout) {
  const Owned<rd_kafka_message_t, rd_kafka_message_destroy> message(
      rd_kafka_consumer_poll(client_->handle(), Milliseconds(timeout)));
  if (!message || message->err == RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;

  Error fault = client_->Unavailable("stay in the group", rd_kafka_message_errstr(message.get()));
  if (message->err == RD_KAFKA_RESP_ERR__FATAL) throw Error(fault);
  return fault;
}

}  // namespace efda::kafka
