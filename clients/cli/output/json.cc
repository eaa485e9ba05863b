#include "cli/output/json.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/error.h"
#include "cli/output/console.h"
#include "efda/v1/model.pb.h"

namespace efda::cli {
namespace {

namespace pb = google::protobuf;

// `index` is that of a repeated field's entry.
Json Value(const pb::Message& message, const pb::FieldDescriptor* field, int index = 0) {
  using pb::Reflection;
  const Reflection& reflection = *message.GetReflection();
  const auto get = [&](auto single, auto repeated) {
    return field->is_repeated() ? (reflection.*repeated)(message, field, index)
                                : (reflection.*single)(message, field);
  };

  switch (field->cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_MESSAGE:
      return ToJson(field->is_repeated() ? reflection.GetRepeatedMessage(message, field, index)
                                         : reflection.GetMessage(message, field));
    case pb::FieldDescriptor::CPPTYPE_STRING:
      return get(&Reflection::GetString, &Reflection::GetRepeatedString);
    case pb::FieldDescriptor::CPPTYPE_ENUM:  // Cause is the only one.
      return Name(
          static_cast<Cause>(get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue)));
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return get(&Reflection::GetBool, &Reflection::GetRepeatedBool);
    case pb::FieldDescriptor::CPPTYPE_FLOAT:
      return get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat);
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
      return get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble);
    case pb::FieldDescriptor::CPPTYPE_INT32:
      return get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32);
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64);
    case pb::FieldDescriptor::CPPTYPE_UINT32:
      return get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32);
    case pb::FieldDescriptor::CPPTYPE_UINT64:
      return get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64);
  }
  return nullptr;
}

Json SingleValue(const pb::Message& message, const pb::FieldDescriptor* field) {
  const bool is_absent =
      field->has_presence() && !message.GetReflection()->HasField(message, field);
  return is_absent ? Json() : Value(message, field);
}

Json TableJson(const v1::Table& table) {
  if (!table.text().empty()) return table.text();

  const std::span<const double> values(table.values().data(),
                                       static_cast<std::size_t>(table.values_size()));
  const auto width = static_cast<std::size_t>(table.columns_size());

  Json rows = Json::array();
  for (std::size_t row = 0; std::cmp_less(row, table.rows_size()); ++row) {
    rows.push_back(values.subspan(row * width, width));
  }
  return {{"rows", table.rows()}, {"columns", table.columns()}, {"values", std::move(rows)}};
}

Json RepeatedValue(const pb::Message& message, const pb::FieldDescriptor* field) {
  const pb::Reflection& reflection = *message.GetReflection();
  Json list = Json::array();
  nlohmann::json sorted = nlohmann::json::object();
  for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
    Json entry = Value(message, field, i);
    if (field->is_map()) {
      sorted[entry["key"].get<std::string>()] = entry["value"];
    } else {
      list.push_back(std::move(entry));
    }
  }
  return field->is_map() ? Json(sorted) : list;
}

}  // namespace

Json ToJson(const pb::Message& message) {
  if (const auto* table = dynamic_cast<const v1::Table*>(&message)) return TableJson(*table);

  Json json = Json::object();
  const pb::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const pb::FieldDescriptor* field = type.field(i);
    json[std::string(field->name())] =
        field->is_repeated() ? RepeatedValue(message, field) : SingleValue(message, field);
  }
  return json;
}

void PrintJson(const Json& json) { Print("{}\n", JsonText(json)); }

}  // namespace efda::cli
