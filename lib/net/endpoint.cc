#include "net/endpoint.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace efda::net {
namespace {

constexpr std::string_view kIpc = "ipc://";
constexpr std::string_view kTcp = "tcp://";
constexpr std::size_t kPathBytes = sizeof(sockaddr_un::sun_path) - 1;

bool IsPort(const std::string& text) {
  const bool is_digits = text.find_first_not_of("0123456789") == std::string::npos;
  return text == "*" || (is_digits && ParseNumber(text).value_or(1e9) <= 65535);
}

// A status names the sockets, and Protobuf parses no message with a string that is not UTF-8.
void CheckSocketPath(const std::string& path) {
  const std::optional<std::string> fault = path.size() > kPathBytes
                                               ? fmt::format("is longer than {} bytes", kPathBytes)
                                               : TextFault(path);
  if (!fault) return;
  throw Error(Cause::kInvalid,
              "the socket path {} {}; use another state directory, or give other endpoints",
              Printable(path), *fault);
}

}  // namespace

Endpoint::Endpoint(std::string_view text) {
  const auto invalid = [text] {
    return Error(Cause::kInvalid,
                 "{} is not an endpoint such as ipc://PATH or tcp://127.0.0.1:5555", Quoted(text));
  };

  if (text.starts_with(kIpc)) {
    const std::string_view path = text.substr(kIpc.size());
    if (path.empty() || path.starts_with('@') || path.starts_with('*')) throw invalid();

    ipc_path_ = std::filesystem::absolute(path);
    CheckSocketPath(ipc_path_->string());
    text_ = fmt::format("{}{}", kIpc, ipc_path_->string());
    return;
  }

  const std::size_t colon = text.rfind(':');
  if (!text.starts_with(kTcp) || colon <= kTcp.size()) throw invalid();
  host_ = text.substr(kTcp.size(), colon - kTcp.size());
  port_ = text.substr(colon + 1);
  if (!IsPort(port_)) throw invalid();

  if (host_ == "localhost") host_ = "127.0.0.1";
  text_ = fmt::format("{}{}:{}", kTcp, host_, port_);
}

bool Endpoint::is_local() const {
  in_addr address{};
  const bool is_ipv4 = inet_pton(AF_INET, host_.c_str(), &address) == 1;
  return ipc_path_ || host_ == "[::1]" || (is_ipv4 && ntohl(address.s_addr) >> 24 == 127);
}

Endpoint Endpoint::SeenFrom(const Endpoint& control) const {
  if (host_ != "0.0.0.0" && host_ != "[::]") return *this;
  const bool is_nearby = control.ipc_path_ || control.host_ == host_;
  return Endpoint(fmt::format("{}{}:{}", kTcp, is_nearby ? "127.0.0.1" : control.host_, port_));
}

}  // namespace efda::net
