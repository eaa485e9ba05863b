#include "daemon/core/event_format.h"

#include <absl/strings/str_replace.h>
#include <google/protobuf/io/coded_stream.h>

#include "daemon/core/message_type.h"
#include "input/message_reader.h"
#include "wire/parse.h"

namespace efda::daemon {
namespace {

// A zero, with which no protobuf message and no JSON starts, and then the schema's id.
constexpr std::size_t kRegistryBytes = 5;

// Our Events may start with a line break and a brace: the tag of `model`, and a length.
bool IsJson(std::string_view bytes) {
  return LooksLikeJson(bytes) && (!bytes.starts_with('\n') || !wire::IsEvents(bytes));
}

// The message's place in its .proto file, from the outermost in. They are zigzag varints after
// their count, and a count of 0 means the first message.
std::vector<int> TakeIndexes(std::string_view& bytes) {
  constexpr std::uint32_t kMostIndexes = 32;
  google::protobuf::io::CodedInputStream input(
      reinterpret_cast<const std::uint8_t*>(bytes.data()),
      static_cast<int>(std::min<std::size_t>(bytes.size(), 256)));
  const auto next = [&input] {
    std::uint32_t zigzag = 0;
    if (input.ReadVarint32(&zigzag) && zigzag % 2 == 0) return zigzag / 2;
    throw Error(Cause::kMalformed,
                "a message with the Schema Registry's framing, but neither JSON nor protobuf; Avro "
                "is not read");
  };

  std::vector<int> indexes(std::min(next(), kMostIndexes));
  for (int& index : indexes) index = static_cast<int>(next());
  bytes.remove_prefix(static_cast<std::size_t>(input.CurrentPosition()));
  return indexes.empty() ? std::vector{0} : indexes;
}

std::vector<int> IndexesOf(const google::protobuf::Descriptor* type) {
  std::vector<int> indexes;
  for (; type != nullptr; type = type->containing_type())
    indexes.insert(indexes.begin(), type->index());
  return indexes;
}

}  // namespace

Payload EventFormat::Open(std::string_view message) const {
  wire::CheckSize(message.size());
  const bool is_framed = message.size() > kRegistryBytes && message[0] == '\0';
  if (is_framed) message.remove_prefix(kRegistryBytes);

  // A user's message can start with any white space, which is then a tag.
  const bool is_plain_json = message.starts_with('{') || message.starts_with('[');
  if (is_plain_json || (!type && IsJson(message))) return {Payload::Form::kJson, message};

  const std::vector<int> indexes = is_framed ? TakeIndexes(message) : std::vector<int>();
  if (!type || (type->descriptor().FindFieldByNumber(v1::Events::kRowsFieldNumber) == nullptr &&
                wire::IsEvents(message))) {
    return {Payload::Form::kEvents, message};
  }
  if (is_framed && indexes != IndexesOf(&type->descriptor())) {
    throw Error(Cause::kMalformed, "the Schema Registry's framing names another message than {}",
                type->descriptor().full_name());
  }
  return {Payload::Form::kUsersType, message};
}

std::string_view EventFormat::JsonOf(const Payload& payload, std::string& storage) const {
  return payload.form == Payload::Form::kJson ? payload.bytes
                                              : storage = type->ToJson(payload.bytes);
}

std::string EventFormat::ModelFor(std::string_view topic) const {
  return absl::StrReplaceAll(model, {{"{topic}", {topic.data(), topic.size()}}});
}

}  // namespace efda::daemon
