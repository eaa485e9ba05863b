// A model's stored state, as a serialised StoredModel.
#pragma once

#include <string>
#include <string_view>

#include "engine/model.h"

namespace efda::wire {

struct NamedState {
  std::string name;
  ModelState state;
  std::size_t records = 0;  // In a model file: how many of its log's follow it.
};

std::string EncodeState(NamedState model);

// Throws if the bytes are none.
NamedState DecodeState(std::string bytes);

}  // namespace efda::wire
