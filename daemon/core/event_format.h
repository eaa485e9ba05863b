// How the messages of one source are written: as our own Events, as JSON, or as a user's protobuf
// message. The first two need no configuration, and all may have the Schema Registry's framing.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "input/event_reader.h"

namespace efda::daemon {

class MessageType;

struct Payload {
  enum class Form : std::uint8_t { kEvents, kJson, kUsersType };

  Form form = Form::kEvents;
  std::string_view bytes;  // Without any framing.
};

struct EventFormat {
  // Throws if the framing is cut short, or is that of another type of message.
  [[nodiscard]] Payload Open(std::string_view message) const;

  // For any but our own Events. The result may live in `storage`. Throws if it cannot be decoded.
  [[nodiscard]] std::string_view JsonOf(const Payload& payload, std::string& storage) const;

  // Our own Events name theirs. `topic` is the ZeroMQ message's.
  [[nodiscard]] std::string ModelFor(std::string_view topic) const;

  ReaderOptions columns;
  std::shared_ptr<const MessageType> type;  // Null unless the user has one.
  std::string model = "default";            // It may have {topic}.
};

}  // namespace efda::daemon
