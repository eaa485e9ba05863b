// Events on the wire, to and from batches. Both ways reuse the target's buffers.
#pragma once

#include "efda/v1/control.pb.h"
#include "efda/v1/events.pb.h"
#include "feature/batch.h"

namespace efda::wire {

// Leaves the message's model and origin as they are.
void Encode(const Batch& batch, v1::Events& events);

// Takes the message's columns away. Throws unless they make a batch that passes Check().
void Decode(v1::Events& events, Batch& batch);

inline v1::Cause Encode(Cause cause) { return static_cast<v1::Cause>(cause); }

inline v1::TextColumn::Type Encode(TextColumn::Type type) {
  return static_cast<v1::TextColumn::Type>(type);
}

// Throws for a number that is no type.
TextColumn::Type DecodeType(int type);

v1::Refusal Encode(const Refusal& refusal);
v1::Error Encode(const Error& error);

}  // namespace efda::wire
