#include "daemon/transport/http/guard.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

namespace efda::daemon::http {
namespace {

// Any port will do, since a tunnel or a container may change it.
std::string WithoutPort(std::string host) {
  const std::size_t last = host.find_last_not_of("0123456789");
  if (last != std::string::npos && host[last] == ':') host.resize(last);
  return host;
}

// A web page can point a name of its own at this address, and would then read the answers.
bool IsOwnHost(const Request& request, const Http& config) {
  const auto is_asked = [host = WithoutPort(request.host)](const std::string& name) {
    return !host.empty() && absl::EqualsIgnoreCase(host, name);
  };
  return is_asked(request.local_address) || is_asked("localhost") || is_asked("127.0.0.1") ||
         is_asked("[::1]") || std::ranges::any_of(config.hosts, is_asked);
}

// A bearer token; or, as browsers send it, the password of any user.
std::string TokenOf(const std::string& authorization) {
  std::string rest(absl::StripAsciiWhitespace(authorization.substr(authorization.find(' ') + 1)));
  if (absl::StartsWithIgnoreCase(authorization, "bearer ")) return rest;

  std::string pair;
  const bool is_basic =
      absl::StartsWithIgnoreCase(authorization, "basic ") && absl::Base64Unescape(rest, &pair);
  return is_basic ? pair.substr(pair.find(':') + 1) : "";
}

// In a time that depends only on the length of `given`.
bool IsSame(const std::string& given, const std::string& secret) {
  volatile std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size(); ++i) {
    difference = difference | static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

}  // namespace

std::optional<Response> Screen(const Request& request, const Http& config) {
  if (!IsOwnHost(request, config)) {
    return TextResponse(403, "the Host header is not this daemon's; --http-host allows a name");
  }
  if (!config.token.empty() && !IsSame(TokenOf(request.authorization), config.token)) {
    Response response = TextResponse(401, "give the token, as a bearer token or as the password");
    response.headers["WWW-Authenticate"] = "Basic realm=\"efda\"";
    return response;
  }
  if (request.method != "GET") {
    Response response = TextResponse(405, "only GET is served");
    response.headers["Allow"] = "GET";
    return response;
  }
  return std::nullopt;
}

}  // namespace efda::daemon::http
