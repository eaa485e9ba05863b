// The bytes of a file or a pipe, inflated if they are gzip.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <zlib.h>

namespace efda {

// How much longer to wait for a pipe's writer. Only time spent waiting uses it up.
using Patience = std::chrono::steady_clock::duration;

class ByteStream {
 public:
  // The path "-" is standard input.
  explicit ByteStream(const std::string& path);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ~ByteStream();

  // Fills the start of `target` and returns the count: 0 if the stream or the patience has ended.
  std::size_t Read(std::span<char> target, Patience& patience);

  [[nodiscard]] bool ended() const { return ended_; }

  // How much of the file lies behind the bytes given so far, from 0 to 1. Nothing for a pipe.
  [[nodiscard]] std::optional<double> Share() const;

 private:
  bool Await(Patience& patience) const;
  std::size_t ReadRaw(std::span<char> target, Patience& patience);
  bool ReadMagic(Patience& patience);
  std::size_t Inflate(std::span<char> target, Patience& patience);

  int descriptor_;
  bool ended_ = false;
  std::uint64_t file_bytes_ = 0;  // From where reading began; 0 for a pipe.
  std::uint64_t read_bytes_ = 0;

  bool magic_read_ = false;
  std::string magic_;  // The first bytes, until they are passed on.

  // Not gzread(), which would wait on a live pipe until its buffer is full.
  z_stream inflater_{};
  std::vector<char> compressed_;  // Empty unless the stream is gzip.
  bool inside_member_ = false;
};

}  // namespace efda
