// The bytes of a file, a pipe or memory, inflated if they are gzip.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <zlib.h>

namespace efda {

// How much longer to wait for a pipe's writer. Only time spent waiting uses it up.
using Patience = std::chrono::steady_clock::duration;

struct Input {
  std::string path;                       // "-" is standard input. With `bytes`, only a name.
  std::optional<std::string_view> bytes;  // They must outlive their reader.
};

class ByteStream {
 public:
  explicit ByteStream(const Input& input);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ~ByteStream();

  // Fills the start of `target` and returns the count: 0 if the stream or the patience has ended.
  std::size_t Read(std::span<char> target, Patience& patience);

  [[nodiscard]] bool ended() const { return ended_; }

  // How much of the file lies behind the bytes given so far, from 0 to 1. Only for a file.
  [[nodiscard]] std::optional<double> Share() const;

 private:
  bool Await(Patience& patience) const;
  std::size_t ReadRaw(std::span<char> target, Patience& patience);
  bool ReadMagic(Patience& patience);
  std::size_t Inflate(std::span<char> target, Patience& patience);

  std::optional<std::string_view> unread_;  // In place of a descriptor.
  int descriptor_ = -1;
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
