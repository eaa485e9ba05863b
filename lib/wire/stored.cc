#include "wire/stored.h"

#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "efda/v1/stored.pb.h"
#include "engine/log/bytes.h"
#include "wire/events.h"
#include "wire/models.h"

namespace efda::wire {
namespace {

using StoredArrays = google::protobuf::RepeatedPtrField<v1::StoredModel::Array>;

// Of a field with a length.
void PutTag(int field, std::size_t size, std::string& encoded) {
  bytes::PutCount(static_cast<std::uint64_t>(field) << 3 | 2, encoded);
  bytes::PutCount(size, encoded);
}

// Appends each as a field of its own and then frees it, so that a large model is not copied twice.
void AppendArrays(Arrays arrays, int field, std::string& encoded) {
  arrays.Trust();
  while (!arrays.all().empty()) {
    const auto& [name, first] = *arrays.all().begin();
    v1::StoredModel::Array heading;
    heading.set_name(name);
    heading.set_rows(static_cast<std::uint32_t>(first.rows()));
    heading.set_columns(static_cast<std::uint32_t>(first.columns()));
    const Matrix matrix = arrays.Take(heading.name(), heading.rows(), heading.columns());

    const std::string_view values = bytes::Of(std::span(matrix.values()));
    std::string start = heading.SerializeAsString();
    PutTag(v1::StoredModel::Array::kValuesFieldNumber, values.size(), start);
    PutTag(field, start.size() + values.size(), encoded);
    encoded.append(start).append(values);
  }
}

Arrays DecodeArrays(StoredArrays& stored) {
  Arrays arrays;
  for (v1::StoredModel::Array& array : stored) {
    if (std::size_t{array.rows()} * array.columns() !=
        static_cast<std::size_t>(array.values_size())) {
      throw Error(Cause::kInvalid, "the statistics {} have the wrong size", Quoted(array.name()));
    }
    Matrix matrix(array.rows(), array.columns());
    std::ranges::copy(array.values(), matrix.values().begin());
    arrays.Put(array.name(), std::move(matrix));
    google::protobuf::RepeatedField<double>().Swap(array.mutable_values());
  }
  return arrays;
}

void PutLog(const LogState& log, v1::StoredModel::Log& target) {
  target.set_next_serial(log.next_serial);
  target.set_begin(log.begin);
  target.set_labelled_begin(log.labelled_begin);
  target.set_latest_time(log.latest_time);
  target.set_lateness(log.lateness);
  target.set_default_labels(log.default_labels);
  target.set_snapshot(log.snapshot);
  target.mutable_unpurged()->Add(log.unpurged.begin(), log.unpurged.end());
  target.mutable_evicted()->Add(log.evicted.begin(), log.evicted.end());
  for (const auto& [number, layout] : log.layouts) {
    const Columns& columns = layout.columns;
    v1::StoredModel::Layout& entry = *target.add_layouts();
    entry.set_number(number);
    entry.mutable_numbers()->Add(columns.numbers.begin(), columns.numbers.end());
    entry.mutable_categories()->Add(columns.categories.begin(), columns.categories.end());
    entry.set_float32(columns.single);
    for (const TextColumn::Type type : columns.types) entry.add_types(Encode(type));
    entry.set_classes_have_moved(layout.classes.has_value());
    if (layout.classes)
      entry.mutable_classes()->Add(layout.classes->begin(), layout.classes->end());
  }
}

LogState DecodeLog(const v1::StoredModel::Log& stored) {
  LogState log{.next_serial = stored.next_serial(),
               .begin = stored.begin(),
               .labelled_begin = stored.labelled_begin(),
               .lateness = stored.lateness(),
               .default_labels = stored.default_labels(),
               .snapshot = stored.snapshot(),
               .unpurged = {stored.unpurged().begin(), stored.unpurged().end()}};
  if (stored.has_latest_time()) log.latest_time = stored.latest_time();
  std::copy_n(stored.evicted().begin(),
              std::min<std::size_t>(stored.evicted_size(), log.evicted.size()),
              log.evicted.begin());
  for (const v1::StoredModel::Layout& entry : stored.layouts()) {
    Layout& layout = log.layouts[entry.number()];
    layout.columns = {{entry.numbers().begin(), entry.numbers().end()},
                      {entry.categories().begin(), entry.categories().end()},
                      entry.float32()};
    for (const int type : entry.types()) layout.columns.types.push_back(DecodeType(type));
    layout.columns.types.resize(layout.columns.categories.size());
    if (entry.classes_have_moved())
      layout.classes.emplace(entry.classes().begin(), entry.classes().end());
  }
  return log;
}

}  // namespace

std::string EncodeState(NamedState model) {
  ModelState& state = model.state;
  v1::StoredModel stored;
  stored.set_name(model.name);
  stored.set_records(model.records);
  *stored.mutable_spec() = Encode(state.spec);
  *stored.mutable_later_features() = Encode(Spec{.features = state.later_features}).features();
  for (const std::vector<std::string>& levels : state.levels) {
    stored.add_levels()->mutable_levels()->Add(levels.begin(), levels.end());
  }
  stored.mutable_classes()->Add(state.classes.begin(), state.classes.end());
  stored.set_may_close(state.may_close);
  stored.set_closed(state.closed);
  stored.set_labelled(state.labelled);
  stored.set_needs_rebuild(state.needs_rebuild);
  stored.set_infers_types(state.infers_types);
  stored.set_dropped_categories(state.dropped_categories);

  for (const auto& [origin, version] : state.shards) {
    v1::StoredModel::Shard& shard = *stored.add_shards();
    shard.set_origin(origin);
    shard.set_version(version);
  }

  if (state.log) PutLog(*state.log, *stored.mutable_log());

  constexpr std::size_t kHeadingBytes = 128;
  std::string encoded = stored.SerializeAsString();
  encoded.reserve(encoded.size() + state.statistics.bytes() + state.monitor.bytes() +
                  kHeadingBytes * (state.statistics.all().size() + state.monitor.all().size()));
  AppendArrays(std::move(state.statistics), v1::StoredModel::kStatisticsFieldNumber, encoded);
  AppendArrays(std::move(state.monitor), v1::StoredModel::kMonitorFieldNumber, encoded);
  return encoded;
}

NamedState DecodeState(std::string bytes) {
  v1::StoredModel stored;
  if (bytes.size() > std::numeric_limits<int>::max() ||
      !stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw Error(Cause::kInvalid, "a model cannot be decoded");
  }

  std::string().swap(bytes);
  ModelState state{.spec = Decode(stored.spec()),
                   .later_features = Decode(stored.later_features()),
                   .classes = {stored.classes().begin(), stored.classes().end()},
                   .may_close = stored.may_close(),
                   .closed = stored.closed(),
                   .infers_types = stored.infers_types(),
                   .dropped_categories = stored.dropped_categories(),
                   .statistics = DecodeArrays(*stored.mutable_statistics()),
                   .monitor = DecodeArrays(*stored.mutable_monitor()),
                   .labelled = stored.labelled(),
                   .needs_rebuild = stored.needs_rebuild()};
  for (const v1::StoredModel::Levels& column : stored.levels()) {
    state.levels.emplace_back(column.levels().begin(), column.levels().end());
  }
  for (const v1::StoredModel::Shard& shard : stored.shards()) {
    state.shards.push_back({shard.origin(), shard.version()});
  }
  if (stored.has_log()) state.log = DecodeLog(stored.log());
  return {stored.name(), std::move(state), stored.records()};
}

}  // namespace efda::wire
