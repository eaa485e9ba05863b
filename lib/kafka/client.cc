#include "kafka/client.h"

#include <syslog.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace efda::kafka {
namespace {

using Clock = std::chrono::steady_clock;
using Configuration = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;

// librdkafka repeats a complaint every 30 seconds while its cause lasts.
constexpr auto kComplaintLife = std::chrono::seconds(40);

// librdkafka's own message would repeat the value.
Configuration Configure(const Properties& properties) {
  Configuration configuration(rd_kafka_conf_new());
  for (const auto& [name, value] : properties) {
    std::array<char, 512> reason{};
    const rd_kafka_conf_res_t result = rd_kafka_conf_set(
        configuration.get(), name.c_str(), value.c_str(), reason.data(), reason.size());
    if (result == RD_KAFKA_CONF_UNKNOWN) {
      throw Error(Cause::kInvalid, "librdkafka has no property {}", Quoted(name));
    }
    if (result != RD_KAFKA_CONF_OK &&
        std::string_view(reason.data()).find("build") != std::string_view::npos) {
      throw Error(Cause::kInvalid,
                  "this librdkafka, {}, was built without what {} needs; Debian's has no OIDC. See "
                  "docs/kafka.md",
                  rd_kafka_version_str(), Quoted(name));
    }
    if (result != RD_KAFKA_CONF_OK) {
      throw Error(Cause::kInvalid, "librdkafka does not take this value of {}", Quoted(name));
    }
  }
  return configuration;
}

Properties Combine(const Cluster& cluster, const Client::Setup& setup) {
  const Properties common{{"client.id", "efda"},
                          {"allow.auto.create.topics", "false"},
                          {"reconnect.backoff.max.ms", "1000"},
                          {"socket.nagle.disable", "true"}};

  Properties properties = setup.fixed;
  properties.emplace("bootstrap.servers", cluster.brokers);
  for (const Properties* lower : {&cluster.properties, &setup.defaults, &common}) {
    properties.insert(lower->begin(), lower->end());
  }
  std::erase_if(properties, [](const auto& entry) { return entry.second.empty(); });
  return properties;
}

// What this release of librdkafka cannot do, if that may be why a login fails.
std::string LoginLimit(const Properties& properties) {
  const auto uses = [&](std::string_view mechanism) {
    return std::ranges::any_of(properties, [&](const auto& entry) {
      return entry.first.starts_with("sasl.mechanism") && entry.second.starts_with(mechanism);
    });
  };
  if (!uses("SCRAM") || rd_kafka_version() >= 0x020601ff) return {};
  return fmt::format(
      ". SCRAM with Kafka 4 needs librdkafka 2.6.1, and this is {}: see docs/kafka.md",
      rd_kafka_version_str());
}

}  // namespace

void CheckProperties(const Properties& properties) { Configure(properties); }

Client::Client(const Cluster& cluster, Setup setup)
    : properties_(Combine(cluster, setup)), setup_(std::move(setup)) {
  Configuration configuration = Configure(properties_);
  rd_kafka_conf_set_opaque(configuration.get(), this);
  SetCallbacks(configuration.get());

  std::array<char, 512> reason{};
  handle_ = rd_kafka_new(setup_.type, configuration.get(), reason.data(), reason.size());
  if (handle_ == nullptr) {
    throw Error(Cause::kInvalid, "cannot make a Kafka client: {}",
                Printable(Redacted(reason.data(), properties_)));
  }
  std::ignore = configuration.release();  // The client has taken it.
  if (setup_.type == RD_KAFKA_CONSUMER) rd_kafka_poll_set_consumer(handle_);
}

Client::~Client() {
  if (setup_.type == RD_KAFKA_PRODUCER) {
    rd_kafka_purge(handle_, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  }
  rd_kafka_destroy(handle_);
}

// librdkafka's log goes nowhere else: its debugging lines can show what was sent.
void Client::SetCallbacks(rd_kafka_conf_t* configuration) const {
  const auto log = [](const rd_kafka_t* handle, int level, const char*, const char* text) {
    if (level <= LOG_ERR) static_cast<Client*>(rd_kafka_opaque(handle))->Complain(text);
  };
  rd_kafka_conf_set_log_cb(configuration, log);
  rd_kafka_conf_set_error_cb(configuration, [](rd_kafka_t*, int, const char*, void*) {});

  if (setup_.on_undelivered) {
    rd_kafka_conf_set_dr_msg_cb(configuration,
                                [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
                                  if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) return;
                                  static_cast<Client*>(self)->setup_.on_undelivered(message->err);
                                });
  }
  if (setup_.on_rebalance) {
    rd_kafka_conf_set_rebalance_cb(
        configuration, [](rd_kafka_t*, rd_kafka_resp_err_t code,
                          rd_kafka_topic_partition_list_t* places, void* self) {
          const bool assigns = code == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
          static_cast<Client*>(self)->setup_.on_rebalance(assigns, *places);
        });
  }
}

void Client::Complain(const char* text) {
  std::string_view line = text;
  if (line.starts_with("[thrd:")) line.remove_prefix(line.find("]: ") + 3);

  const std::scoped_lock lock(mutex_);
  complaint_ = line;
  complained_ = Clock::now();
}

Error Client::Unavailable(std::string_view action, std::string_view reason) const {
  std::string text(reason);
  if (const std::scoped_lock lock(mutex_);
      !complaint_.empty() && Clock::now() - complained_ < kComplaintLife) {
    text += fmt::format(" (latest complaint: {})", complaint_);
    if (complaint_.find("SASL") != std::string::npos) text += LoginLimit(properties_);
  }
  return {Cause::kUnavailable, "cannot {}: {}", action, Printable(Redacted(text, properties_))};
}

void Client::Check(rd_kafka_resp_err_t code, std::string_view action) const {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw Unavailable(action, rd_kafka_err2str(code));
}

void Client::Check(const Failure& failure, std::string_view action) const {
  if (failure) throw Unavailable(action, rd_kafka_error_string(failure.get()));
}

Client::Metadata Client::Describe(const std::string& topic, Duration timeout) {
  const TopicHandle wanted(rd_kafka_topic_new(handle_, topic.c_str(), nullptr));
  if (!wanted) throw Error(Cause::kInvalid, "{} cannot name a topic", Quoted(topic));

  const rd_kafka_metadata_t* answer = nullptr;
  Check(rd_kafka_metadata(handle_, 0, wanted.get(), &answer, Milliseconds(timeout)), "reach Kafka");
  return Metadata(answer);
}

std::optional<std::int32_t> Client::Partitions(const std::string& topic, Duration timeout) {
  const Metadata answer = Describe(topic, timeout);
  if (answer->topic_cnt != 1 || answer->topics->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
    return std::nullopt;
  }
  Check(answer->topics->err, fmt::format("use the topic {}", Quoted(topic)));
  return answer->topics->partition_cnt;
}

std::int32_t Client::RequirePartitions(const std::string& topic, Duration timeout) {
  if (const auto count = Partitions(topic, timeout); count > 0) return *count;
  throw Error(Cause::kUnavailable, "Kafka has no topic {}", Quoted(topic));
}

}  // namespace efda::kafka
