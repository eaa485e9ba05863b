// The records of a file in whichever format its first lines show, with room to look ahead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "input/event_reader.h"
#include "input/format.h"
#include "input/line_buffer.h"

namespace efda {

// A look ahead covers this much, and waits this long for it: ample for `cat`, brief for `tail -f`.
inline constexpr std::size_t kSampleBytes = 2 * limits::kMebibyte;
inline constexpr Patience kSamplePatience = std::chrono::milliseconds(250);

class RecordStream {
 public:
  enum class Outcome : std::uint8_t { kRecord, kPaused, kEnded };

  explicit RecordStream(const Input& input) : buffer_(input) {}

  // Finds the format and passes the header. False if patience ran out before the first row.
  // Nothing below may be used until this has returned true.
  bool Start(const ReaderOptions& options, Patience& patience);

  [[nodiscard]] bool started() const { return format_ != nullptr; }
  [[nodiscard]] const Format& format() const { return *format_; }

  // Whether Start() had to settle for less than a full sample.
  [[nodiscard]] bool live() const { return live_; }

  // Parses the record at position(), or at a later one reached by Position::Pass().
  Outcome Parse(const Position& position, Patience& patience, Record& record);

  [[nodiscard]] const Position& position() const { return position_; }
  [[nodiscard]] std::optional<double> Share() const { return buffer_.Share(); }

  // Moves on from `record`, which is at position().
  void Pass(const Record& record) {
    position_.Pass(record);
    buffer_.Release(position_.offset);
  }

 private:
  bool Fill(const Position& position, Patience& patience);
  [[nodiscard]] bool HoldsSample() const;
  [[nodiscard]] std::string_view Head() const;

  LineBuffer buffer_;
  std::unique_ptr<Format> format_;
  Position position_;
  bool live_ = false;
};

}  // namespace efda
