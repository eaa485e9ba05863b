// Answers the requests for /metrics and for the dashboard's documents, on one thread that may
// wait. All clients share an answer for a second.
#pragma once

#include <map>
#include <string>

#include "daemon/http/server.h"
#include "daemon/http/studio.h"

namespace efda::daemon::http {

class Desk {
 public:
  explicit Desk(Visits& visits) : visits_(visits), studio_(visits) {}

  Response Answer(const std::string& target);

 private:
  struct Kept {
    Response response;
    Ration::Clock::time_point until;
  };

  Response Compute(const std::string& path, const std::string& model, std::size_t page);
  std::string Overview();
  std::string Standings(const std::string& model);

  Visits& visits_;
  Studio studio_;
  std::map<std::string, Kept> kept_;
};

}  // namespace efda::daemon::http
