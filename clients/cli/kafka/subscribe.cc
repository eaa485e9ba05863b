#include "cli/commands/interrupt.h"
#include "cli/kafka/topics.h"
#include "cli/output/console.h"
#include "cli/output/posterior_printer.h"
#include "kafka/reader.h"
#include "wire/parse.h"
#include "wire/posteriors.h"

namespace efda::cli {
namespace {

using namespace std::chrono_literals;
using Format = PosteriorPrinter::Format;

// When it returns, every later record will be read. Gives the number of partitions.
std::int32_t StartReading(const Topic& topic, bool from_start, kafka::Duration wait,
                          kafka::Reader& reader) {
  const std::int32_t partitions = reader.client().RequirePartitions(topic.name, wait);
  for (kafka::Place place{topic.name, 0}; place.partition < partitions; ++place.partition) {
    reader.Start(place, from_start ? kafka::Reader::kFirst : reader.End(place, wait));
  }
  return partitions;
}

// False, having said why, if the record holds no posteriors.
bool Decode(const kafka::Record& record, v1::Posteriors& posteriors) {
  try {
    wire::Parse(record.value.value_or(""), posteriors);
    wire::Probabilities(posteriors);
    return true;
  } catch (const Error& error) {
    Say("skipped partition {}, offset {}: {}", record.partition, record.offset, error.what());
    return false;
  }
}

}  // namespace

int SubscribeToTopic(const Arguments& arguments, const Topic& topic, bool from_start,
                     std::optional<std::uint64_t> count) {
  kafka::Reader reader(ClusterOf(topic), "efda-subscribe");
  std::int32_t partitions = StartReading(topic, from_start, FirstWait(arguments), reader);
  GrowthWatch watch;
  CatchInterrupts();
  Say("subscribed to the posteriors on {}", topic.name);

  PosteriorPrinter printer(stdout, arguments.json ? Format::kJson : Format::kText);
  v1::Posteriors posteriors;
  bool has_skipped = false;
  for (std::uint64_t left = count.value_or(UINT64_MAX); left > 0 && interrupted == 0;) {
    const std::int32_t now = watch.Partitions(reader.client(), topic.name, partitions);
    while (partitions < now) reader.Start({topic.name, partitions++}, kafka::Reader::kFirst);

    const std::optional<kafka::Record> record = reader.Next(200ms);
    if (!record || record->is_end) continue;
    if (!Decode(*record, posteriors)) {
      has_skipped = true;
    } else if (arguments.model.empty() || posteriors.model() == arguments.model) {
      const std::size_t rows = std::min<std::uint64_t>(left, posteriors.rows());
      printer.Print(posteriors, rows, {});
      left -= rows;
    }
  }
  return has_skipped ? 1 : 0;
}

}  // namespace efda::cli
