// Vowpal Wabbit's daemon: lines of text over TCP, all prepared in advance and pipelined.
#include <thread>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include "base/file.h"
#include "bench/load/interface.h"
#include "bench/load/source.h"

namespace efda::bench {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

// From "0.3" for two classes, or from "1:0.2 2:0.5 3:0.3".
float ProbabilityOf(std::uint32_t label, const std::string& answer, std::size_t classes) {
  if (classes == 2) return label == 2 ? std::stof(answer) : 1 - std::stof(answer);

  std::size_t colon = 0;
  for (std::size_t k = 1; k <= label; ++k) colon = answer.find(':', colon + 1);
  return std::strtof(&answer.at(colon + 1), nullptr);
}

class Wabbit final : public Interface {
 public:
  explicit Wabbit(const Setup& setup)
      : setup_(setup), text_(ReadFile(setup.values)), labels_(ReadLabels(setup)) {
    while (starts_.back() < text_.size()) starts_.push_back(text_.find('\n', starts_.back()) + 1);

    const auto port = static_cast<std::uint16_t>(std::stoi(setup.endpoint));
    socket_.connect({asio::ip::address_v4::loopback(), port});
    socket_.set_option(tcp::no_delay(true));
  }

  // In as few writes as can be.
  void Send(std::size_t blocks) override {
    for (std::size_t left = blocks * setup_.block; left > 0;) {
      const std::size_t end = std::min(next_line_ + left, lines());
      const std::size_t start = starts_[next_line_];
      asio::write(socket_, asio::buffer(&text_[start], starts_[end] - start));
      left -= end - next_line_;
      next_line_ = end % lines();
    }
  }

  void Await(std::uint64_t events) override {
    while (answered_ < events) Read();
  }

  // A reader that waits on the socket is woken for every line, which slows the server's writes.
  std::uint64_t Flood(const Setup& setup, std::uint64_t blocks,
                      Clock::time_point /*deadline*/) override {
    const std::jthread writer([&] { Send(blocks); });
    for (const std::uint64_t end = answered_ + blocks * setup.block; answered_ < end; Read()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return blocks;
  }

  [[nodiscard]] std::span<const float> likelihoods() const override { return likelihoods_; }

 private:
  [[nodiscard]] std::size_t lines() const { return starts_.size() - 1; }

  void Read() {
    std::string_view rest(buffer_.data(), socket_.read_some(asio::buffer(buffer_)));
    for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; ++answered_) {
      if (answered_ < lines()) {
        answer_ += rest.substr(0, end);
        likelihoods_.push_back(ProbabilityOf(labels_[answered_], answer_, setup_.classes));
      }
      answer_.clear();
      rest.remove_prefix(end + 1);
    }
    answer_ += rest;
  }

  const Setup& setup_;
  std::string text_;
  std::vector<std::size_t> starts_ = {0};  // Of each line, and then the end.
  std::vector<std::uint32_t> labels_;
  std::size_t next_line_ = 0;

  asio::io_context io_;
  tcp::socket socket_{io_};

  std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 22);
  std::string answer_;  // The part of a line that has come.
  std::uint64_t answered_ = 0;
  std::vector<float> likelihoods_;
};

}  // namespace

std::unique_ptr<Interface> OpenWabbit(const Setup& setup) {
  return std::make_unique<Wabbit>(setup);
}

}  // namespace efda::bench
