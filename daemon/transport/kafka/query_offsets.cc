#include "daemon/transport/kafka/query_offsets.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

namespace efda::daemon {
namespace {

std::string QueryKey(const GroupConfig& config, std::int32_t partition) {
  return fmt::format("queries/{}/{}", config.queries, partition);
}

}  // namespace

void StoreQueryOffset(const GroupConfig& config, std::int32_t partition, std::int64_t offset,
                      kafka::Writer& writer) {
  writer.Send({config.shares(), 0}, QueryKey(config, partition), fmt::to_string(offset));
}

std::optional<std::int64_t> FindQueryOffset(const GroupConfig& config, std::int32_t partition,
                                            const std::stop_token& stop) {
  const std::string key = QueryKey(config, partition);
  std::optional<std::int64_t> latest;
  kafka::Reader(config.cluster, config.group)
      .ReadAll({config.shares(), 0}, kQuestionTime, stop, [&](const kafka::Record& record) {
        std::int64_t offset = 0;
        if (record.key == key && absl::SimpleAtoi(std::string(record.value.value_or("")), &offset))
          latest = offset;
      });
  return latest;
}

}  // namespace efda::daemon
