// HTTP's requests and responses, apart from how they travel.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/error.h"

namespace efda::daemon::http {

struct Request {
  [[nodiscard]] std::string_view path() const {
    return std::string_view(target).substr(0, target.find('?'));
  }

  // Each name and value, decoded.
  [[nodiscard]] std::multimap<std::string, std::string> Parameters() const;

  std::string method;  // GET for HEAD too.
  std::string target;
  std::optional<std::string> host;  // Nothing only in HTTP/1.0. Empty unless there is just one.
  std::optional<std::string> origin;
  std::string authorization;
  std::string local_address;  // That the client connected to, as a Host header would have it.
  std::string body;
};

struct Response {
  unsigned status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::shared_ptr<const std::string> body;
  std::map<std::string, std::string> headers;
};

Response TextResponse(unsigned status, const std::string& line);
Response JsonResponse(unsigned status, std::string json);

// As in {"cause":"bad_value","message":"...","column":"age"}.
std::string ErrorJson(Cause cause, std::string_view message, std::string_view column = {});

// In JSON for a path of the API, and otherwise as text.
Response ErrorResponse(const Request& request, unsigned status, const Error& error);
Response ErrorResponse(const Request& request, const Error& error);
unsigned StatusOf(Cause cause);

// To be called once, from any thread. The client may have gone.
using Respond = std::function<void(Response)>;

// Neither may block.
struct Handlers {
  // Before the body is read.
  std::function<std::optional<Response>(const Request&)> screen;

  // The request lasts until it has its response.
  std::function<void(const Request&, Respond)> answer;
};

}  // namespace efda::daemon::http
