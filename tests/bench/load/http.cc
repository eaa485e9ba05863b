// HTTP: one request for each line of a file, which is its body. Each connection has one under way.
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include <absl/strings/str_split.h>

#include "base/error.h"
#include "base/file.h"
#include "bench/load/interface.h"

namespace efda::bench {
namespace {

class HttpClient final : public Interface {
 public:
  explicit HttpClient(const Setup& setup) {
    const std::string bodies = ReadFile(setup.values);
    for (const absl::string_view body : absl::StrSplit(bodies, '\n', absl::SkipEmpty())) {
      requests_.push_back(fmt::format(
          "POST /v1/models/{}/{} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n"
          "Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
          setup.models.at(0), setup.is_query() ? "predict" : "events", setup.token, body.size(),
          std::string(body)));
    }

    const auto port = static_cast<std::uint16_t>(std::stoi(setup.endpoint));
    while (sockets_.size() < setup.connections) {
      sockets_.emplace_back(io_).connect({boost::asio::ip::address_v4::loopback(), port});
      sockets_.back().set_option(boost::asio::ip::tcp::no_delay(true));
    }
  }

  void Send(std::size_t blocks) override {
    for (; blocks > 0; --blocks, ++sent_) {
      if (sent_ - answered_ == sockets_.size()) Read();
      write(sockets_[sent_ % sockets_.size()],
            boost::asio::buffer(requests_[sent_ % requests_.size()]));
    }
  }

  void Flush() override {
    while (answered_ < sent_) Read();
  }

  void Await(std::uint64_t /*events*/) override { Flush(); }

 private:
  // A reply's JSON ends with a bare line break, and no line of its header does.
  void Read() {
    auto& socket = sockets_[answered_++ % sockets_.size()];
    for (reply_.clear(); !reply_.ends_with("}\n") && !reply_.ends_with("]\n");) {
      reply_.append(buffer_.data(), socket.read_some(boost::asio::buffer(buffer_)));
    }
    if (!reply_.starts_with("HTTP/1.1 200"))
      throw Error(Cause::kInvalid, "{}", reply_.substr(0, 1000));
  }

  std::vector<std::string> requests_;
  boost::asio::io_context io_;
  std::vector<boost::asio::ip::tcp::socket> sockets_;
  std::uint64_t sent_ = 0;
  std::uint64_t answered_ = 0;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 16);
  std::string reply_;
};

}  // namespace

std::unique_ptr<Interface> OpenHttp(const Setup& setup) {
  return std::make_unique<HttpClient>(setup);
}

}  // namespace efda::bench
