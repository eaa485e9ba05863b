#include "input/byte_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <string_view>

#include "base/error.h"
#include "base/limits.h"

namespace efda {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr int kGzipWindowBits = MAX_WBITS + 16;
constexpr std::size_t kCompressedBytes = 65'536;

int Open(const std::string& path) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    const Cause cause = errno == ENOENT ? Cause::kNotFound : Cause::kUnavailable;
    throw Error(cause, "cannot open it: {}", std::strerror(errno));
  }
  return descriptor;
}

}  // namespace

ByteStream::ByteStream(const Input& input) : unread_(input.bytes) {
  if (unread_) return;
  descriptor_ = Open(input.path);

  // Lets a fast writer stay ahead. Has no effect on anything but a pipe.
  fcntl(descriptor_, F_SETPIPE_SZ, static_cast<int>(limits::kMebibyte));

  if (struct stat status{}; fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) {
    file_bytes_ = std::max<off_t>(status.st_size - lseek(descriptor_, 0, SEEK_CUR), 0);
  }
}

ByteStream::~ByteStream() {
  inflateEnd(&inflater_);
  if (!unread_) close(descriptor_);
}

std::size_t ByteStream::Read(std::span<char> target, Patience& patience) {
  if (!magic_read_ && !ReadMagic(patience)) return 0;
  if (!compressed_.empty()) return Inflate(target, patience);
  if (magic_.empty()) return ReadRaw(target, patience);

  const std::size_t count = magic_.copy(target.data(), target.size());
  magic_.erase(0, count);
  return count;
}

std::optional<double> ByteStream::Share() const {
  if (file_bytes_ == 0) return std::nullopt;
  const std::uint64_t used = std::min(read_bytes_ - inflater_.avail_in, file_bytes_);
  return static_cast<double>(used) / static_cast<double>(file_bytes_);
}

bool ByteStream::Await(Patience& patience) const {
  using std::chrono::milliseconds;

  pollfd request{.fd = descriptor_, .events = POLLIN};
  while (poll(&request, 1, 0) <= 0) {
    if (patience <= Patience::zero()) return false;

    const auto start = std::chrono::steady_clock::now();
    const Patience slice = std::min<Patience>(patience, std::chrono::minutes(1));
    poll(&request, 1, static_cast<int>(std::chrono::ceil<milliseconds>(slice).count()));
    patience -= std::chrono::steady_clock::now() - start;
  }
  return true;
}

std::size_t ByteStream::ReadRaw(std::span<char> target, Patience& patience) {
  if (unread_) {
    const std::size_t count = unread_->copy(target.data(), target.size());
    unread_->remove_prefix(count);
    ended_ = count == 0;
    return count;
  }

  while (!ended_ && Await(patience)) {
    const ssize_t count = read(descriptor_, target.data(), target.size());
    if (count > 0) {
      read_bytes_ += count;
      return static_cast<std::size_t>(count);
    }

    ended_ = count == 0;
    if (!ended_ && errno != EINTR && errno != EAGAIN) {
      throw Error(Cause::kUnavailable, "cannot read it: {}", std::strerror(errno));
    }
  }
  return 0;
}

bool ByteStream::ReadMagic(Patience& patience) {
  while (magic_.size() < kGzipMagic.size() && kGzipMagic.starts_with(magic_)) {
    char byte = 0;
    if (ReadRaw({&byte, 1}, patience) == 0) return false;
    magic_ += byte;
  }

  magic_read_ = true;
  if (magic_ == kGzipMagic) {
    if (inflateInit2(&inflater_, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
    compressed_.resize(kCompressedBytes);
    inflater_.next_in = reinterpret_cast<Bytef*>(magic_.data());
    inflater_.avail_in = magic_.size();
  }
  return true;
}

std::size_t ByteStream::Inflate(std::span<char> target, Patience& patience) {
  inflater_.next_out = reinterpret_cast<Bytef*>(target.data());
  inflater_.avail_out = target.size();

  while (true) {
    // Tapes and some archivers pad a file with zeros.
    for (; !inside_member_ && inflater_.avail_in > 0 && *inflater_.next_in == 0;
         ++inflater_.next_in)
      --inflater_.avail_in;
    inside_member_ = inside_member_ || inflater_.avail_in > 0;
    const int status = inflate(&inflater_, Z_NO_FLUSH);
    if (status == Z_STREAM_END) {
      inflateReset(&inflater_);  // Another member may follow, as after `cat a.gz b.gz`.
      inside_member_ = false;
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      throw Error(Cause::kMalformed, "its gzip data is damaged");
    }

    if (inflater_.avail_out < target.size()) return target.size() - inflater_.avail_out;
    if (inflater_.avail_in > 0) continue;

    inflater_.next_in = reinterpret_cast<Bytef*>(compressed_.data());
    inflater_.avail_in = ReadRaw(compressed_, patience);
    if (ended_ && inside_member_) throw Error(Cause::kMalformed, "its gzip data is cut short");
    if (inflater_.avail_in == 0) return 0;
  }
}

}  // namespace efda
