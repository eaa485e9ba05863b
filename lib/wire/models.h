// Models on the wire: their specifications and their reports.
#pragma once

#include <string>
#include <string_view>

#include "efda/v1/model.pb.h"
#include "engine/model.h"

namespace efda::wire {

v1::Spec Encode(const Spec& spec);
Spec Decode(const v1::Spec& spec);
std::vector<Spec::Declaration> Decode(
    const google::protobuf::RepeatedPtrField<v1::Spec::Feature>& features);
Settings Decode(const google::protobuf::Map<std::string, std::string>& settings);

v1::Table Encode(const Table& table);
v1::ModelSummary Summarise(std::string_view name, const Model& model, bool with_features);

// Brings up to date all of a summary that events can change.
void Recount(const Model& model, v1::ModelSummary& summary);

v1::ModelReport Report(std::string_view name, const Model& model);

}  // namespace efda::wire
