#include "cli/output/progress.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "cli/output/quantities.h"
#include "cli/output/terminal.h"

namespace efda::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstDelay = 300ms;
constexpr auto kInterval = 100ms;

// A narrow terminal loses the name first, then the bar.
constexpr std::size_t kFiguresWidth = 56;
constexpr std::size_t kShortestBar = 10;
constexpr std::size_t kLongestBar = 30;

std::string Bar(double share, std::size_t width) {
  const auto done = static_cast<std::size_t>(share * static_cast<double>(width));
  return fmt::format("{:█<{}}{:░<{}}", "", done, "", width - done);
}

}  // namespace

Progress::Progress(std::string name)
    : name_(std::move(name)),
      is_shown_(IsTerminal(stderr)),
      start_(Clock::now()),
      due_(start_ + kFirstDelay) {}

Progress::~Progress() { ErasePassingLine(); }

void Progress::Advance(std::uint64_t rows, std::optional<double> share) {
  rows_ += rows;
  if (!is_shown_ || rows_ == 0 || Clock::now() < due_) return;

  const Clock::time_point now = Clock::now();
  due_ = now + kInterval;
  ShowPassingLine(Line(std::chrono::duration<double>(now - start_).count(), share));
}

std::string Progress::Line(double seconds, std::optional<double> share) const {
  const std::string figures =
      fmt::format("{} {}  {} rows/s", Grouped(rows_), rows_ == 1 ? "row" : "rows",
                  Abbreviated(static_cast<double>(rows_) / seconds));
  if (!share || *share <= 0) return fmt::format("{}  {}  {}", name_, figures, InTime(seconds));

  std::size_t room = std::max(SizeOf(stderr).columns, kFiguresWidth) - kFiguresWidth;
  std::string line;
  if (const std::size_t width = DisplayWidth(name_) + 2; room >= width + kShortestBar) {
    line = name_ + "  ";
    room -= width;
  }
  if (room >= kShortestBar) line += Bar(*share, std::min(room, kLongestBar)) + " ";

  return fmt::format("{}{:3.0f}%  {}  {} left", line, std::floor(100 * *share), figures,
                     InTime(std::ceil(seconds * (1 - *share) / *share)));
}

}  // namespace efda::cli
