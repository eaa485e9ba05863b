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

// A web page can point a name of its own at this address, and would then read the answers. No
// browser leaves the header out.
bool IsOwnHost(const Request& request, const Http& config) {
  if (!request.host) return true;
  const auto is_asked = [host = WithoutPort(*request.host)](const std::string& name) {
    return !host.empty() && absl::EqualsIgnoreCase(host, name);
  };
  return is_asked(request.local_address) || is_asked("localhost") || is_asked("127.0.0.1") ||
         is_asked("[::1]") || is_asked(config.address->host()) ||
         std::ranges::any_of(config.hosts, is_asked);
}

bool IsOwnOrigin(const Request& request) {
  return !request.origin || (request.host && request.origin->ends_with("://" + *request.host));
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
  if (secret.empty()) return false;
  volatile std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size(); ++i) {
    difference = difference | static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

Response Unauthorised(const Request& request, const char* scheme, const Error& error) {
  Response response = ErrorResponse(request, 401, error);
  response.headers["WWW-Authenticate"] = fmt::format("{} realm=\"efda\"", scheme);
  return response;
}

// A browser repeats a password by itself, on any page's behalf. It never does a bearer token.
std::optional<Response> ScreenWriter(const Request& request, const Http& config) {
  if (config.write_token.empty()) {
    return ErrorResponse(request, {Cause::kForbidden,
                                   "HTTP is read-only: start efdad with --http-write-token-file"});
  }

  const std::string token = TokenOf(request.authorization);
  const bool is_bearer = absl::StartsWithIgnoreCase(request.authorization, "bearer ");
  if (is_bearer && IsSame(token, config.write_token)) return std::nullopt;
  if (IsSame(token, config.token)) {
    return ErrorResponse(request, {Cause::kForbidden, "this token may only read"});
  }
  return Unauthorised(request, "Bearer",
                      {Cause::kForbidden, "give the write token, as a bearer token"});
}

}  // namespace

std::optional<Response> Screen(const Request& request, bool writes, const Http& config) {
  if (!IsOwnHost(request, config)) {
    return ErrorResponse(
        request,
        {Cause::kForbidden, "the Host header is not this daemon's; --http-host allows a name"});
  }
  if (request.method != "GET" && !IsOwnOrigin(request)) {
    return ErrorResponse(request,
                         {Cause::kForbidden, "a page of another origin may not send events"});
  }
  if (writes) return ScreenWriter(request, config);
  if (config.token.empty() && config.address->is_local()) return std::nullopt;

  const std::string token = TokenOf(request.authorization);
  if (IsSame(token, config.token) || IsSame(token, config.write_token)) return std::nullopt;

  // A browser's prompt for a password would hold up the page's own request, and explain nothing.
  return Unauthorised(request, request.path().starts_with("/api/") ? "Bearer" : "Basic",
                      {Cause::kForbidden, "give the token, as a bearer token or as the password"});
}

}  // namespace efda::daemon::http
