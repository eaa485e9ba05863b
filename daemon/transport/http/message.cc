#include "daemon/transport/http/message.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "output/json_text.h"

namespace efda::daemon::http {
namespace {

std::string PercentDecoded(absl::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           absl::ascii_isxdigit(text[i + 1]) && absl::ascii_isxdigit(text[i + 2]);
    if (is_escape) {
      decoded += static_cast<char>(std::stoi(std::string(text.substr(i + 1, 2)), nullptr, 16));
      i += 2;
    } else {
      decoded += text[i] == '+' ? ' ' : text[i];
    }
  }
  return decoded;
}

}  // namespace

std::multimap<std::string, std::string> Request::Parameters() const {
  std::multimap<std::string, std::string> parameters;
  if (path().size() == target.size()) return parameters;

  const std::string query = target.substr(path().size() + 1);
  for (const absl::string_view item : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(item, absl::MaxSplits('=', 1));
    parameters.emplace(PercentDecoded(parts.first), PercentDecoded(parts.second));
  }
  return parameters;
}

Response TextResponse(unsigned status, const std::string& line) {
  return {.status = status, .body = std::make_shared<const std::string>(line + '\n')};
}

Response JsonResponse(unsigned status, std::string json) {
  return {status, "application/json", std::make_shared<const std::string>(std::move(json))};
}

std::string ErrorJson(Cause cause, std::string_view message, std::string_view column) {
  return fmt::format(R"({{"cause":"{}","message":{}{}}})", Name(cause), JsonString(message),
                     column.empty() ? "" : R"(,"column":)" + JsonString(column));
}

Response ErrorResponse(const Request& request, unsigned status, const Error& error) {
  Response response =
      request.target.starts_with("/v1/")
          ? JsonResponse(status,
                         fmt::format("{{\"error\":{}}}\n", ErrorJson(error.cause(), error.what())))
          : TextResponse(status, error.what());
  if (status == 503) response.headers["Retry-After"] = "1";
  return response;
}

Response ErrorResponse(const Request& request, const Error& error) {
  return ErrorResponse(request, StatusOf(error.cause()), error);
}

unsigned StatusOf(Cause cause) {
  switch (cause) {
    case Cause::kForbidden:
      return 403;
    case Cause::kNotFound:
      return 404;
    case Cause::kAlreadyExists:
      return 409;
    case Cause::kLimit:
      return 413;
    case Cause::kBadValue:
    case Cause::kSchema:
      return 422;
    case Cause::kUnavailable:
      return 503;
    default:
      return 400;
  }
}

}  // namespace efda::daemon::http
