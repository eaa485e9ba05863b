// Models on the wire: their specifications, their reports and their stored state.
#pragma once

#include <string>
#include <string_view>

#include "efda/v1/model.pb.h"
#include "engine/model.h"

namespace efda::wire {

v1::Spec Encode(const Spec& spec);
Spec Decode(const v1::Spec& spec);
Settings Decode(const google::protobuf::Map<std::string, std::string>& settings);

v1::ModelSummary Summarise(std::string_view name, const Model& model, bool with_features);
v1::ModelReport Report(std::string_view name, const Model& model);

struct NamedState {
  std::string name;
  ModelState state;
};

// As a serialised StoredModel. Decoding throws if the bytes are none.
std::string EncodeState(std::string_view name, const ModelState& state);
NamedState DecodeState(std::string_view bytes);

}  // namespace efda::wire
