// Bytes that never change. They are in memory until a store has them and says how to read them
// back.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace efda {

// Some bytes, in a buffer that keeps them valid.
struct Slice {
  std::shared_ptr<const std::string> buffer;
  std::string_view bytes;
};

// Safe for any threads.
class Blob {
 public:
  struct Source {
    // Throws if it cannot give all the bytes.
    std::function<std::string(std::size_t offset, std::size_t size)> read;
    std::function<void(std::size_t offset, std::size_t size)> read_ahead;
  };

  explicit Blob(std::shared_ptr<const std::string> bytes)
      : size_(bytes->size()), bytes_(std::move(bytes)) {}
  explicit Blob(std::string bytes) : Blob(std::make_shared<const std::string>(std::move(bytes))) {}
  Blob(std::size_t size, Source source) : size_(size), source_(std::move(source)) {}

  [[nodiscard]] std::size_t size() const { return size_; }

  // The range must lie within it.
  [[nodiscard]] Slice Read(std::size_t offset, std::size_t size) const {
    std::unique_lock lock(mutex_);
    if (bytes_) return {bytes_, std::string_view(*bytes_).substr(offset, size)};
    lock.unlock();

    const auto buffer = std::make_shared<const std::string>(source_.read(offset, size));
    return {buffer, *buffer};
  }

  // Has the disk start on a range that will soon be read.
  void ReadAhead(std::size_t offset, std::size_t size) const {
    const std::scoped_lock lock(mutex_);
    if (source_.read_ahead) source_.read_ahead(offset, size);
  }

  // Once, for one that is in memory.
  void MoveTo(Source source) {
    const std::scoped_lock lock(mutex_);
    source_ = std::move(source);
    bytes_.reset();
  }

 private:
  std::size_t size_;
  mutable std::mutex mutex_;
  std::shared_ptr<const std::string> bytes_;
  Source source_;
};

}  // namespace efda
