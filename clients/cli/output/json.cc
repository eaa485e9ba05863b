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

Json SingleValue(const pb::Message& message, const pb::FieldDescriptor* field) {
  const pb::Reflection& reflection = *message.GetReflection();
  if (field->has_presence() && !reflection.HasField(message, field)) return nullptr;

  switch (field->cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_MESSAGE:
      return ToJson(reflection.GetMessage(message, field));
    case pb::FieldDescriptor::CPPTYPE_STRING:
      return reflection.GetString(message, field);
    case pb::FieldDescriptor::CPPTYPE_ENUM:  // Cause is the only one.
      return Name(static_cast<Cause>(reflection.GetEnumValue(message, field)));
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return reflection.GetBool(message, field);
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
      return reflection.GetDouble(message, field);
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return reflection.GetInt64(message, field);
    case pb::FieldDescriptor::CPPTYPE_UINT32:
      return reflection.GetUInt32(message, field);
    default:
      return reflection.GetUInt64(message, field);
  }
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

// Of messages, which a map's entries are too.
Json RepeatedValue(const pb::Message& message, const pb::FieldDescriptor* field) {
  const pb::Reflection& reflection = *message.GetReflection();
  Json list = Json::array();
  nlohmann::json sorted = nlohmann::json::object();
  for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
    Json entry = ToJson(reflection.GetRepeatedMessage(message, field, i));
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
    json[field->name()] =
        field->is_repeated() ? RepeatedValue(message, field) : SingleValue(message, field);
  }
  return json;
}

void PrintJson(const Json& json) { Print("{}\n", JsonText(json)); }

}  // namespace efda::cli
