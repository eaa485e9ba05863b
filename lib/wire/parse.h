// Parsing bytes that anyone may have sent.
#pragma once

#include <string_view>

#include <google/protobuf/message.h>

#include "efda/v1/events.pb.h"

namespace efda::wire {

// Throws for a message of this size, if it is past the limit.
void CheckSize(std::size_t bytes);

// Throws for bytes that are no such message, or that are past the limits on a message's size or on
// its number of parts.
void Parse(std::string_view bytes, google::protobuf::Message& message);

// Takes the model, the origin and the number of rows from an Events, and skips the rest. Throws as
// Parse() does, for what it can see.
void ParseHeading(std::string_view bytes, v1::Events& heading);

// Whether the bytes are well-formed fields, of which one is an Events' `rows`.
bool IsEvents(std::string_view bytes);

// Protobuf would log some bad input, which is reported to whoever sent it.
void SilenceProtobuf();

// Throws if the message itself has a field that this release does not know: taking the rest of it
// could mean something that the sender did not.
void RejectUnknownFields(const google::protobuf::Message& message);

}  // namespace efda::wire
