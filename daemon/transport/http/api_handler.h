// Answers the requests for /metrics and for the dashboard's documents, on one thread that may
// wait. All clients share an answer for a second.
#pragma once

#include <map>
#include <string>

#include "daemon/transport/http/chart_cache.h"
#include "daemon/transport/http/message.h"
#include "daemon/transport/http/traffic.h"

namespace efda::daemon::http {

class ApiHandler {
 public:
  ApiHandler(Service& service, const Traffic& traffic) : service_(service), traffic_(traffic) {}

  Response Answer(const Request& request);

  // From any thread: it waits for no model any more.
  void Cancel() { reader_.Cancel(); }

 private:
  struct Kept {
    Response response;
    RateLimiter::Clock::time_point until;
  };

  struct Question {
    std::string path;
    std::string model;
    std::string prefix;  // Of the models to list, which come after `after`.
    std::string after;
    std::size_t first = 0;  // The places of two classes, among those that are drawn.
    std::size_t second = 1;
  };

  Response Compute(const Question& question);
  std::string Overview(const Question& question);
  std::string Standings(const std::string& model);

  Service& service_;
  const Traffic& traffic_;
  ModelReader reader_{service_};
  ChartCache charts_{reader_};
  std::map<std::string, Kept> kept_;
};

}  // namespace efda::daemon::http
