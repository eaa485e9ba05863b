// Events as JSON, under /v1/models/NAME. They go to the model's host as those of any transport do.
#pragma once

#include "daemon/core/service.h"
#include "daemon/transport/http/message.h"

namespace efda::daemon::http {

struct EventRoute {
  enum class Action : std::uint8_t { kLearn, kPredict, kRetract };

  static std::optional<EventRoute> Of(std::string_view path);

  [[nodiscard]] bool writes() const { return action != Action::kPredict; }

  std::string_view model;
  Action action = Action::kPredict;
};

// Responds once what the request has changed is on disk.
void AnswerEvents(Service& service, const EventRoute& route, const Request& request,
                  Respond respond);

}  // namespace efda::daemon::http
