#include "wire/stored.h"

#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "efda/v1/stored.pb.h"
#include "wire/events.h"
#include "wire/models.h"

namespace efda::wire {
namespace {

using StoredArrays = google::protobuf::RepeatedPtrField<v1::StoredModel::Array>;

void PutArrays(const Arrays& arrays, StoredArrays& target) {
  for (const auto& [name, matrix] : arrays.all()) {
    v1::StoredModel::Array& array = *target.Add();
    array.set_name(name);
    array.set_rows(static_cast<std::uint32_t>(matrix.rows()));
    array.set_columns(static_cast<std::uint32_t>(matrix.columns()));
    array.mutable_values()->Add(matrix.values().begin(), matrix.values().end());
  }
}

Arrays DecodeArrays(const StoredArrays& stored) {
  Arrays arrays;
  for (const v1::StoredModel::Array& array : stored) {
    if (std::size_t{array.rows()} * array.columns() !=
        static_cast<std::size_t>(array.values_size())) {
      throw Error(Cause::kInvalid, "the statistics {} have the wrong size", Quoted(array.name()));
    }
    Matrix matrix(array.rows(), array.columns());
    std::ranges::copy(array.values(), matrix.values().begin());
    arrays.Put(array.name(), std::move(matrix));
  }
  return arrays;
}

void PutMemory(const MemoryState& memory, v1::StoredModel::Memory& target) {
  target.set_next_serial(memory.next_serial);
  target.mutable_evicted()->Add(memory.evicted.begin(), memory.evicted.end());
  for (const auto& [number, layout] : memory.layouts) {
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

MemoryState DecodeMemory(const v1::StoredModel::Memory& stored) {
  MemoryState memory{.next_serial = stored.next_serial()};
  std::copy_n(stored.evicted().begin(),
              std::min<std::size_t>(stored.evicted_size(), memory.evicted.size()),
              memory.evicted.begin());
  for (const v1::StoredModel::Layout& entry : stored.layouts()) {
    Layout& layout = memory.layouts[entry.number()];
    layout.columns = {{entry.numbers().begin(), entry.numbers().end()},
                      {entry.categories().begin(), entry.categories().end()},
                      entry.float32()};
    for (const int type : entry.types()) layout.columns.types.push_back(DecodeType(type));
    layout.columns.types.resize(layout.columns.categories.size());
    if (entry.classes_have_moved())
      layout.classes.emplace(entry.classes().begin(), entry.classes().end());
  }
  return memory;
}

}  // namespace

std::string EncodeState(const NamedState& model) {
  const ModelState& state = model.state;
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
  stored.set_infers_types(state.infers_types);
  stored.set_dropped_categories(state.dropped_categories);

  for (const auto& [origin, version] : state.shards) {
    v1::StoredModel::Shard& shard = *stored.add_shards();
    shard.set_origin(origin);
    shard.set_version(version);
  }
  PutArrays(state.statistics, *stored.mutable_statistics());
  PutArrays(state.monitor, *stored.mutable_monitor());
  if (state.memory) PutMemory(*state.memory, *stored.mutable_memory());
  return stored.SerializeAsString();
}

NamedState DecodeState(std::string_view bytes) {
  v1::StoredModel stored;
  if (bytes.size() > std::numeric_limits<int>::max() ||
      !stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw Error(Cause::kInvalid, "a model cannot be decoded");
  }

  ModelState state{.spec = Decode(stored.spec()),
                   .later_features = Decode(stored.later_features()),
                   .classes = {stored.classes().begin(), stored.classes().end()},
                   .may_close = stored.may_close(),
                   .closed = stored.closed(),
                   .infers_types = stored.infers_types(),
                   .dropped_categories = stored.dropped_categories(),
                   .statistics = DecodeArrays(stored.statistics()),
                   .monitor = DecodeArrays(stored.monitor())};
  for (const v1::StoredModel::Levels& column : stored.levels()) {
    state.levels.emplace_back(column.levels().begin(), column.levels().end());
  }
  for (const v1::StoredModel::Shard& shard : stored.shards()) {
    state.shards.push_back({shard.origin(), shard.version()});
  }
  if (stored.has_memory()) state.memory = DecodeMemory(stored.memory());
  return {stored.name(), std::move(state), stored.records()};
}

}  // namespace efda::wire
