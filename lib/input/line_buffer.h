// A sliding window on the whole lines of a stream. Each ends in "\n", however the file ends it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/byte_stream.h"
#include "input/json_layout.h"

namespace efda {

// Offsets count from the start of the stream, so they stay valid as the window slides.
class LineBuffer {
 public:
  explicit LineBuffer(const Input& input) : stream_(input) {}

  // The lines held from `offset` on. Valid until the next Fill().
  [[nodiscard]] std::string_view From(std::uint64_t offset) const {
    return {bytes_.data() + (offset - start_), bytes_.data() + whole_};
  }

  // The bytes held after the last whole line.
  [[nodiscard]] std::size_t unfinished() const { return size_ - whole_; }

  // Whether the last line has been read.
  [[nodiscard]] bool ended() const { return stream_.ended(); }

  // Whether the stream is JSON that has been made into one object a line.
  [[nodiscard]] bool is_json() const { return is_json_.value_or(false); }

  // Reads on, or finds the end. False if patience ran out first.
  bool Fill(Patience& patience);

  // Promises not to ask for anything before `offset`.
  void Release(std::uint64_t offset) { released_ = offset - start_; }

  // How much of the file has been released, from 0 to 1. Nothing for a pipe.
  [[nodiscard]] std::optional<double> Share() const;

 private:
  std::span<char> MakeRoom();
  std::size_t UnifyLineEnds(std::span<char> fresh);

  ByteStream stream_;
  std::vector<char> bytes_;
  std::uint64_t start_ = 0;  // The offset of bytes_[0].

  // Counts from bytes_[0], in rising order.
  std::size_t released_ = 0;
  std::size_t whole_ = 0;
  std::size_t size_ = 0;

  bool after_return_ = false;  // The last byte read was "\r".

  std::optional<bool> is_json_;
  JsonLayout layout_;
};

}  // namespace efda
