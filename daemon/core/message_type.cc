#include "daemon/core/message_type.h"

#include <utility>

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <google/protobuf/descriptor.pb.h>

#include "base/spelling.h"
#include "base/text.h"
#include "input/format.h"
#include "output/json_text.h"
#include "wire/parse.h"

namespace efda::daemon {
namespace {

namespace pb = google::protobuf;
using Field = const pb::FieldDescriptor*;

std::vector<Field> SetFields(const pb::Message& message) {
  std::vector<Field> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

bool NamesNothing(const pb::EnumValueDescriptor& value) {
  const auto& name = value.name();
  return absl::EndsWith(name, "UNSPECIFIED") || absl::EndsWith(name, "UNKNOWN");
}

// Whether an event without this label can be told from one with it.
bool CanBeAbsent(Field label) {
  return label->has_presence() || label->cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING ||
         (label->enum_type() != nullptr && NamesNothing(*label->enum_type()->value(0)));
}

class JsonWriter {
 public:
  // Fields that cannot be unset have their default values, if `has_defaults`.
  JsonWriter(const std::set<Field>& optional, bool has_defaults)
      : optional_(optional), has_defaults_(has_defaults) {}

  void AddMessage(const pb::Message& message) {
    if (text.size() > kRecordBytes) {
      throw Error(Cause::kLimit, "a message has over {} MiB of values",
                  kRecordBytes / limits::kMebibyte);
    }
    const pb::Descriptor& type = *message.GetDescriptor();
    if (type.well_known_type() != pb::Descriptor::WELLKNOWNTYPE_UNSPECIFIED &&
        type.well_known_type() != pb::Descriptor::WELLKNOWNTYPE_ANY) {
      return AddWellKnown(message);
    }

    text += '{';
    for (int i = 0; i < type.field_count(); ++i) {
      if (!IsGiven(message, type.field(i))) continue;
      Separate();
      text.append("\"").append(type.field(i)->name()).append("\":");
      AddField(message, type.field(i));
    }
    text += '}';
  }

  std::string text;

 private:
  static constexpr int kSingle = -1;  // In place of an index, for a field that is not repeated.

  [[nodiscard]] bool IsGiven(const pb::Message& message, Field field) const {
    if (field->is_repeated() || message.GetReflection()->HasField(message, field)) return true;
    return has_defaults_ && !field->has_presence() && !optional_.contains(field);
  }

  void Separate() {
    if (text.back() != '{' && text.back() != '[') text += ',';
  }

  // A time is its text, a duration its seconds, and a wrapper or a Struct what it holds.
  void AddWellKnown(const pb::Message& message) {
    const pb::Descriptor& type = *message.GetDescriptor();
    const bool is_time = type.well_known_type() == pb::Descriptor::WELLKNOWNTYPE_TIMESTAMP;
    if (is_time || type.well_known_type() == pb::Descriptor::WELLKNOWNTYPE_DURATION) {
      const pb::Reflection& reflection = *message.GetReflection();
      const absl::Duration since = absl::Seconds(reflection.GetInt64(message, type.field(0))) +
                                   absl::Nanoseconds(reflection.GetInt32(message, type.field(1)));
      if (!is_time) return AddNumber(absl::ToDoubleSeconds(since));
      text += JsonString(absl::FormatTime(absl::UnixEpoch() + since, absl::UTCTimeZone()));
    } else if (type.field_count() == 1) {
      AddField(message, type.field(0));
    } else if (const auto set = SetFields(message);
               !set.empty() && set[0]->enum_type() == nullptr) {
      AddField(message, set[0]);
    } else {
      text += "null";
    }
  }

  void AddField(const pb::Message& message, Field field) {
    if (!field->is_repeated()) return AddValue(message, field, kSingle);

    text += field->is_map() ? '{' : '[';
    for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i) {
      Separate();
      field->is_map() ? AddEntry(message.GetReflection()->GetRepeatedMessage(message, field, i))
                      : AddValue(message, field, i);
    }
    text += field->is_map() ? '}' : ']';
  }

  void AddEntry(const pb::Message& entry) {
    const Field key = entry.GetDescriptor()->map_key();
    const char* quote = key->cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING ? "" : "\"";
    text += quote;
    AddValue(entry, key, kSingle);
    text.append(quote).append(":");
    AddValue(entry, entry.GetDescriptor()->map_value(), kSingle);
  }

  void AddNumber(auto number) { fmt::format_to(std::back_inserter(text), "{}", number); }

  void AddValue(const pb::Message& message, Field field, int index) {
    using Reflection = pb::Reflection;
    const Reflection& reflection = *message.GetReflection();
    const auto get = [&](auto single, auto repeated) {
      return index == kSingle ? (reflection.*single)(message, field)
                              : (reflection.*repeated)(message, field, index);
    };

    switch (field->cpp_type()) {
      case pb::FieldDescriptor::CPPTYPE_INT32:
        return AddNumber(get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32));
      case pb::FieldDescriptor::CPPTYPE_INT64:
        return AddNumber(get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64));
      case pb::FieldDescriptor::CPPTYPE_UINT32:
        return AddNumber(get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32));
      case pb::FieldDescriptor::CPPTYPE_UINT64:
        return AddNumber(get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64));
      case pb::FieldDescriptor::CPPTYPE_DOUBLE:
        return AddNumber(get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble));
      case pb::FieldDescriptor::CPPTYPE_FLOAT:
        return AddNumber(get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat));
      case pb::FieldDescriptor::CPPTYPE_BOOL:
        return AddNumber(get(&Reflection::GetBool, &Reflection::GetRepeatedBool));
      case pb::FieldDescriptor::CPPTYPE_ENUM:
        return AddEnum(field, get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue));
      case pb::FieldDescriptor::CPPTYPE_STRING:
        return AddText(field, get(&Reflection::GetString, &Reflection::GetRepeatedString));
      case pb::FieldDescriptor::CPPTYPE_MESSAGE:
        return AddMessage(index == kSingle ? reflection.GetMessage(message, field)
                                           : reflection.GetRepeatedMessage(message, field, index));
    }
  }

  // A newer sender may have values that the descriptor lacks.
  void AddEnum(Field field, int number) {
    const pb::EnumValueDescriptor* value = field->enum_type()->FindValueByNumber(number);
    text += value != nullptr ? JsonString(value->name()) : fmt::format("\"{}\"", number);
  }

  void AddText(Field field, const std::string& value) {
    const bool is_bytes = field->type() == pb::FieldDescriptor::TYPE_BYTES;
    text += JsonString(is_bytes ? absl::Base64Escape(value) : value);
  }

  const std::set<Field>& optional_;
  bool has_defaults_;
};

}  // namespace

MessageType::MessageType(const Setup& setup, const ReaderOptions& columns)
    : built_in_(*pb::DescriptorPool::generated_pool()),
      is_always_labelled_(setup.is_always_labelled) {
  const std::string path = Printable(setup.descriptor_set.string());
  pb::FileDescriptorSet set;
  if (!set.ParseFromString(ReadFile(setup.descriptor_set)) || set.file().empty()) {
    throw Error(Cause::kInvalid,
                "{} is no descriptor set; make one with protoc --include_imports "
                "--descriptor_set_out=FILE",
                path);
  }

  std::vector<std::string> names;
  for (const pb::FileDescriptorProto& file : set.file()) given_.Add(file);
  given_.FindAllMessageNames(&names);
  const pb::Descriptor* type = pool_.FindMessageTypeByName(setup.name);
  if (type == nullptr && std::ranges::count(names, setup.name) > 0) {
    throw Error(Cause::kInvalid, "{} lacks files that {} imports; give protoc --include_imports",
                path, Quoted(setup.name));
  }
  if (type == nullptr) {
    throw Error(Cause::kInvalid, "{} has no message {}{}; a name includes its package", path,
                Quoted(setup.name), Hint(setup.name, names));
  }
  prototype_ = factory_.GetPrototype(type);

  Claim(columns.id_column.value_or("id"), columns.id_column.has_value());
  for (const std::string& name : columns.ignored_columns) Claim(name, /*is_required=*/true);
  for (const auto& name : {columns.time_column, columns.weight_column}) {
    if (name) optional_.insert(Claim(*name, /*is_required=*/true));
  }

  const Field label =
      Claim(columns.label_column.value_or("label"), columns.label_column.has_value());
  if (label == nullptr || is_always_labelled_) return;
  if (!CanBeAbsent(label)) {
    throw Error(Cause::kInvalid,
                "an event whose {} is not set would be learned as false or 0. Declare that field "
                "optional or, if every event has its label, set always_labelled = true",
                Quoted(label->name()));
  }
  optional_.insert(label);
}

MessageType::Field MessageType::Claim(const std::string& path, bool is_required) {
  Field field = nullptr;
  const pb::Descriptor* type = &descriptor();
  for (const std::string& name : std::vector<std::string>(absl::StrSplit(path, '.'))) {
    if (field != nullptr) parents_.insert(field);
    field = type != nullptr ? type->FindFieldByName(name) : nullptr;
    if (field == nullptr && (!is_required || path == "none")) return nullptr;
    if (field == nullptr) {
      throw Error(Cause::kInvalid, "{} has no field {}", descriptor().full_name(), Quoted(path));
    }
    type = field->is_repeated() ? nullptr : field->message_type();
  }
  return *claimed_.insert(field).first;
}

bool MessageType::HasFeature(const pb::Message& message) const {
  return std::ranges::any_of(SetFields(message), [&](Field field) {
    if (claimed_.contains(field)) return false;
    return !parents_.contains(field) ||
           HasFeature(message.GetReflection()->GetMessage(message, field));
  });
}

// A late label is a message in which no feature is set, though its numbers would read as 0.
std::string MessageType::ToJson(std::string_view bytes) const {
  const std::unique_ptr<pb::Message> message(prototype_->New());
  wire::Parse(bytes, *message);
  if (SetFields(*message).empty()) {
    throw Error(Cause::kMalformed, "{} bytes that have no field of {}", bytes.size(),
                descriptor().full_name());
  }

  JsonWriter writer(optional_, /*has_defaults=*/is_always_labelled_ || HasFeature(*message));
  writer.AddMessage(*message);
  return std::move(writer.text);
}

}  // namespace efda::daemon
