#include "wire/parse.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/unknown_field_set.h>
#include <google/protobuf/wire_format_lite.h>
#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <absl/log/globals.h>
#endif

#include "base/error.h"
#include "base/limits.h"

namespace efda::wire {
namespace {

namespace pb = google::protobuf;
using Format = pb::internal::WireFormatLite;

// Once parsed, two bytes of an empty text take about 32 times as much, and of an empty message
// about 112 times. So a large message has its parts counted first.
constexpr std::size_t kSmallBytes = std::size_t{256} * 1024;
constexpr std::size_t kTextsPerMessage = 4;

class PartCounter {
 public:
  explicit PartCounter(std::string_view bytes)
      : input_(reinterpret_cast<const std::uint8_t*>(bytes.data()),
               static_cast<int>(bytes.size())) {}

  // False if the bytes are malformed.
  bool Count(const pb::Descriptor& type) {
    while (const std::uint32_t tag = input_.ReadTag()) {
      const pb::FieldDescriptor* field = type.FindFieldByNumber(Format::GetTagFieldNumber(tag));
      const bool is_nested = field != nullptr && field->message_type() != nullptr &&
                             Format::GetTagWireType(tag) == Format::WIRETYPE_LENGTH_DELIMITED;

      parts_ += is_nested ? kTextsPerMessage : 1;
      if (parts_ > limits::kMessageTexts) {
        throw Error(Cause::kLimit, "a message can have {} texts and parts", limits::kMessageTexts);
      }
      if (Format::GetTagWireType(tag) == Format::WIRETYPE_START_GROUP) return false;
      if (!(is_nested ? CountNested(*field->message_type()) : Format::SkipField(&input_, tag))) {
        return false;
      }
    }
    return true;
  }

 private:
  bool CountNested(const pb::Descriptor& type) {
    int size = 0;
    if (!input_.ReadVarintSizeAsInt(&size) || !input_.IncrementRecursionDepth()) return false;
    const auto outer = input_.PushLimit(size);
    const bool counted = Count(type);
    input_.PopLimit(outer);
    input_.DecrementRecursionDepth();
    return counted;
  }

  pb::io::CodedInputStream input_;
  std::size_t parts_ = 0;
};

}  // namespace

void CheckSize(std::size_t bytes) {
  if (bytes <= limits::kMessageBytes) return;
  throw Error(Cause::kLimit, "a message of {} bytes; the limit is {} MiB", bytes,
              limits::kMessageBytes / limits::kMebibyte);
}

void Parse(std::string_view bytes, pb::Message& message) {
  CheckSize(bytes.size());
  if (bytes.empty()) throw Error(Cause::kMalformed, "an empty message");

  const bool counted =
      bytes.size() <= kSmallBytes || PartCounter(bytes).Count(*message.GetDescriptor());
  if (!counted || !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw Error(Cause::kMalformed, "{} bytes that are not an {} message", bytes.size(),
                message.GetTypeName());
  }
}

void ParseHeading(std::string_view bytes, v1::Events& heading) {
  CheckSize(bytes.size());
  pb::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                 static_cast<int>(bytes.size()));
  thread_local std::string kept;
  kept.clear();
  std::size_t start = 0;
  for (std::uint32_t tag = 0; (tag = input.ReadTag()) != 0 && Format::SkipField(&input, tag);) {
    const int field = Format::GetTagFieldNumber(tag);
    const auto end = static_cast<std::size_t>(input.CurrentPosition());
    if (field == v1::Events::kModelFieldNumber || field == v1::Events::kOriginFieldNumber ||
        field == v1::Events::kRowsFieldNumber) {
      kept += bytes.substr(start, end - start);
    }
    start = end;
  }
  if (bytes.empty() || start < bytes.size() || !heading.ParseFromString(kept))
    Parse(bytes, heading);
}

bool IsEvents(std::string_view bytes) {
  if (bytes.size() > limits::kMessageBytes) return false;
  pb::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                 static_cast<int>(bytes.size()));
  for (std::uint32_t tag = 0; (tag = input.ReadTag()) != 0 && Format::SkipField(&input, tag);) {
    if (tag == Format::MakeTag(v1::Events::kRowsFieldNumber, Format::WIRETYPE_VARINT)) return true;
  }
  return false;
}

void SilenceProtobuf() {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
#else
  pb::SetLogHandler(nullptr);
#endif
}

void RejectUnknownFields(const pb::Message& message) {
  const pb::UnknownFieldSet& unknown = message.GetReflection()->GetUnknownFields(message);
  if (unknown.empty()) return;
  throw Error(Cause::kMalformed,
              "field {} does not fit {}: a message of another type, or from a newer release",
              unknown.field(0).number(), message.GetTypeName());
}

}  // namespace efda::wire
