#include "daemon/transport/kafka/manifest.h"

#include <map>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "efda/v1/kafka.pb.h"
#include "kafka/writer.h"
#include "wire/models.h"

namespace efda::daemon {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t kFormatVersion = 1;
constexpr std::string_view kKeyPrefix = "charter/";

v1::KafkaManifest ManifestOf(const Plan& plan) {
  v1::KafkaManifest manifest;
  manifest.set_format_version(kFormatVersion);
  manifest.set_model(plan.config.model);
  manifest.set_events(plan.config.events);
  *manifest.mutable_spec() = wire::Encode(plan.spec);
  return manifest;
}

// All that must agree, by what a message calls it.
std::map<std::string, std::string> TermsOf(const v1::KafkaManifest& manifest) {
  std::map<std::string, std::string> terms{
      {"the format version", fmt::to_string(manifest.format_version())},
      {"the kind", manifest.spec().kind()},
      {"the model's name", manifest.model()},
      {"the topic of events", manifest.events()}};
  for (const auto& [key, value] : wire::Decode(manifest.spec().settings())) {
    if (!Policy::HasKey(key)) terms["the value of " + key] = value;
  }
  for (int number = 0; const v1::Spec::Feature& feature : manifest.spec().features()) {
    terms[fmt::format("the type of feature {}", ++number)] = feature.name() + '=' + feature.type();
  }
  return terms;
}

void Compare(const v1::KafkaManifest& theirs, const Plan& plan) {
  auto of_group = TermsOf(theirs);
  auto of_daemon = TermsOf(ManifestOf(plan));
  auto both = of_group;
  both.insert(of_daemon.begin(), of_daemon.end());

  const auto show = [](const std::string& term) { return term.empty() ? "not set" : Quoted(term); };
  for (const auto& [name, term] : both) {
    if (of_group[name] == of_daemon[name]) continue;
    throw Error(Cause::kAlreadyExists,
                "the Kafka group {} learns another model: {} is {} there, and {} here. Match it, "
                "or use a new group",
                Quoted(plan.config.group), name, show(of_group[name]), show(of_daemon[name]));
  }
}

// Each has a key of its own, so that compaction never removes the first.
void Propose(const Plan& plan, const kafka::Place& place, const std::stop_token& stop) {
  kafka::Writer writer(plan.config.cluster, {.gives_up = [&] { return stop.stop_requested(); }});
  writer.Open(place.topic, kafka::Writer::Packing::kAsConfigured, kQuestionTime);
  writer.Send(place, std::string(kKeyPrefix) + RandomName(), ManifestOf(plan).SerializeAsString());
  writer.Flush();
}

}  // namespace

void CheckManifest(const Plan& plan, const std::stop_token& stop) {
  const kafka::Place place{plan.config.shares(), 0};
  kafka::Reader reader(plan.config.cluster, plan.config.group);
  reader.Start(place, kafka::Reader::kFirst);

  const auto deadline = std::chrono::steady_clock::now() + 4 * kQuestionTime;
  bool has_proposed = false;
  while (!stop.stop_requested() && std::chrono::steady_clock::now() < deadline) {
    const std::optional<kafka::Record> record = reader.Next(100ms);
    if (record && record->is_end && !std::exchange(has_proposed, true)) Propose(plan, place, stop);
    if (!record || record->is_end) continue;

    v1::KafkaManifest manifest;
    if (!record->key.starts_with(kKeyPrefix) ||
        !manifest.ParseFromString(std::string(record->value.value_or("")))) {
      throw Error(Cause::kInvalid, "the topic {} does not start with an efda group's manifest",
                  Quoted(place.topic));
    }
    return Compare(manifest, plan);
  }
  throw reader.client().Unavailable("read the group's manifest", "no answer");
}

}  // namespace efda::daemon
