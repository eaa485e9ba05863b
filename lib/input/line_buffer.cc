#include "input/line_buffer.h"

#include <algorithm>
#include <cstring>

namespace efda {

bool LineBuffer::Fill(Patience& patience) {
  const std::span<char> room = MakeRoom();
  const std::size_t count = stream_.Read(room, patience);
  if (count == 0 && !ended()) return false;

  std::size_t fresh = size_;
  size_ += UnifyLineEnds(room.first(count));

  if (!is_json_) {
    is_json_ = JsonLayout::IsNeeded({bytes_.data(), size_});
    fresh = whole_ = 0;
  }
  if (is_json()) layout_.Rewrite(std::span(bytes_).subspan(fresh, size_ - fresh));

  const std::size_t last = std::string_view(bytes_.data() + fresh, size_ - fresh).rfind('\n');
  if (last != std::string_view::npos) whole_ = fresh + last + 1;
  if (ended() && unfinished() > 0) {
    bytes_[size_++] = '\n';
    whole_ = size_;
  }
  return true;
}

std::optional<double> LineBuffer::Share() const {
  const std::optional<double> read = stream_.Share();
  if (!read || start_ + size_ == 0) return read;
  return *read * static_cast<double>(start_ + released_) / static_cast<double>(start_ + size_);
}

std::span<char> LineBuffer::MakeRoom() {
  constexpr std::size_t kReadBytes = 262'144;

  if (released_ > size_ / 2) {
    std::memmove(bytes_.data(), bytes_.data() + released_, size_ - released_);
    start_ += released_;
    whole_ -= released_;
    size_ -= released_;
    released_ = 0;
  }

  bytes_.resize(std::max(bytes_.size(), size_ + kReadBytes));
  return std::span(bytes_).subspan(size_, kReadBytes);
}

// Turns CRLF and CR into LF in place, and returns the new size.
std::size_t LineBuffer::UnifyLineEnds(std::span<char> fresh) {
  std::size_t size = 0;
  for (std::string_view rest(fresh.data(), fresh.size()); !rest.empty();) {
    if (after_return_ && rest.front() == '\n') rest.remove_prefix(1);

    const std::size_t run = std::min(rest.find('\r'), rest.size());
    std::memmove(fresh.data() + size, rest.data(), run);
    size += run;

    after_return_ = run < rest.size();
    if (after_return_) fresh[size++] = '\n';
    rest.remove_prefix(after_return_ ? run + 1 : run);
  }
  return size;
}

}  // namespace efda
