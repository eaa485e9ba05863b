// Measures Vowpal Wabbit's daemon: lines of text over TCP, all prepared in advance and pipelined.
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/streambuf.hpp>
#include <boost/asio/write.hpp>

#include "bench/workload.h"

namespace efda::bench {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

// Enough for more than any run's first pass, without a gigabyte of text.
constexpr std::size_t kTextBytes = std::size_t{128} << 20;

std::string Line(const Workload& workload, const Options& options, std::size_t row) {
  const auto label = static_cast<int>(workload.label(row));
  std::string line = fmt::format("{} |", options.classes == 2 ? 2 * label - 1 : label + 1);
  for (std::size_t j = 0; j < options.features; ++j) {
    fmt::format_to(std::back_inserter(line), " {}:{:.5g}", j, workload.values(row)[j]);
  }
  return line + '\n';
}

// From "0.3" for two classes, or from "1:0.2 2:0.5 3:0.3".
double ProbabilityOf(std::size_t k, const std::string& answer, const Options& options) {
  if (options.classes == 2) return k == 1 ? std::stod(answer) : 1 - std::stod(answer);

  std::size_t colon = answer.find(':');
  for (std::size_t skipped = 0; skipped < k; ++skipped) colon = answer.find(':', colon + 1);
  return std::strtod(&answer.at(colon) + 1, nullptr);
}

class Connection {
 public:
  explicit Connection(const Options& options) {
    const auto port = static_cast<std::uint16_t>(std::stoi(options.endpoint));
    socket_.connect({asio::ip::address_v4::loopback(), port});
    socket_.set_option(tcp::no_delay(true));
  }

  bool Write(const std::string& text) {
    boost::system::error_code error;
    asio::write(socket_, asio::buffer(text), error);
    return !error;
  }

  const std::string& ReadLine() {
    asio::read_until(socket_, buffer_, '\n');
    std::getline(stream_, line_);
    return line_;
  }

  // A reader that waits on the socket is woken for every line, which slows the server's writes.
  void LetAnswersGather() {
    if (buffer_.size() > 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    buffer_.commit(socket_.read_some(buffer_.prepare(std::size_t{1} << 22)));
  }

  void End() { socket_.shutdown(tcp::socket::shutdown_both); }

 private:
  asio::io_context io_;
  tcp::socket socket_{io_};
  asio::streambuf buffer_;
  std::istream stream_{&buffer_};
  std::string line_;
};

}  // namespace

Json Wabbit(const Options& options) {
  const Workload workload(options);
  std::string text;
  std::size_t rows = 0;
  while (rows < workload.rows() && text.size() < kTextBytes)
    text += Line(workload, options, rows++);

  Connection connection(options);
  const std::jthread writer([&] {
    while (connection.Write(text)) {
    }
  });

  LossCurve loss(workload);
  std::size_t answered = 0;
  const auto read_for = [&](double seconds) {
    const std::size_t before = answered;
    const Clock::time_point start = Clock::now();
    for (; SecondsSince(start) < seconds; ++answered) {
      connection.LetAnswersGather();
      const std::string& answer = connection.ReadLine();
      if (answered < rows) loss.Add(ProbabilityOf(loss.next_label(), answer, options));
    }
    return static_cast<double>(answered - before) / SecondsSince(start);
  };

  read_for(options.seconds / 2);
  const double rate = read_for(options.seconds);
  connection.End();
  return {{"events_per_second", rate}, {"log_loss", loss.points()}};
}

Json WabbitRoundTrip(const Options& options) {
  const Workload workload(options);
  std::vector<std::string> lines(4096);
  for (std::size_t row = 0; row < lines.size(); ++row) lines[row] = Line(workload, options, row);

  Connection connection(options);
  return TimeRoundTrips(options, [&](std::size_t row) {
    connection.Write(lines[row % lines.size()]);
    connection.ReadLine();
  });
}

void WriteWabbitText(const Options& options) {
  const Workload workload(options);
  for (std::uint64_t event = 0; event < options.events; ++event) {
    fmt::print("{}", Line(workload, options, event % workload.rows()));
  }
}

}  // namespace efda::bench
