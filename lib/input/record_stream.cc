#include "input/record_stream.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "input/csv_format.h"
#include "input/json_format.h"

namespace efda {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string_view WithoutMark(std::string_view text) {
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

std::string_view FirstLine(std::string_view text) {
  text = Trim(text);
  return Trim(text.substr(0, text.find('\n')));
}

// The first line may be a comment, or cut by `tail -c`.
bool IsJson(std::string_view head) {
  head = Trim(head);
  return head.starts_with('{') || head.substr(head.find('\n') + 1).starts_with("{\"");
}

// A table needs a second line, its header being the first.
bool ReachesFirstRow(std::string_view head) {
  return IsJson(head) || FirstLine(head).size() < Trim(head).size();
}

void CheckPacking(std::string_view head) {
  const auto refuse = [](std::string_view format) {
    throw Error(Cause::kMalformed,
                "it is compressed with {0}, and only gzip is read; unpack it, as in `{0} -dc FILE "
                "| efda ... -`",
                format);
  };
  if (head.starts_with("BZh") && head.find("1AY&SY") == 4) refuse("bzip2");
  if (head.starts_with("\3757zXZ")) refuse("xz");
  if (head.starts_with("\x28\xb5\x2f\xfd")) refuse("zstd");

  if (head.starts_with("PK\3\4")) {
    throw Error(
        Cause::kMalformed,
        "it is a zip archive; unpack it or, if it is a spreadsheet such as .xlsx, save it as CSV");
  }
}

// Names the kinds of file that are often taken for CSV or JSON Lines.
void CheckKind(std::string_view head) {
  CheckPacking(head);
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    throw Error(Cause::kMalformed,
                "it is UTF-16; save it as \"CSV UTF-8\", or convert it with "
                "`iconv -f UTF-16 -t UTF-8`");
  }

  const std::string_view line = FirstLine(head);
  if (line.find('\0') != std::string_view::npos || line.starts_with("PAR1\x15")) {
    throw Error(Cause::kMalformed, "it is not UTF-8 text; save it as CSV or JSON Lines");
  }
  if (line == "{" || line == "[" ||
      (line.starts_with('[') && Trim(line.substr(1)).starts_with('{'))) {
    throw Error(Cause::kMalformed,
                "it is JSON, but not one object a line; convert it with `jq -c '{}'`",
                line == "{" ? "." : ".[]");
  }
}

[[noreturn]] void RefuseLongLine(std::uint64_t line) {
  throw Error(Cause::kLimit, "line {} is longer than the limit of {} MiB", line,
              kRecordBytes / limits::kMebibyte);
}

}  // namespace

bool RecordStream::Start(const ReaderOptions& options, Patience& patience) {
  while (!HoldsSample() && !ReachesFirstRow(Head())) {
    if (!Fill(position_, patience)) return false;
  }

  Patience sample_patience = kSamplePatience;
  while (!HoldsSample() && !live_) live_ = !Fill(position_, sample_patience);

  const std::string_view head = Head();
  CheckKind(head);
  if (IsJson(head)) {
    format_ = MakeJsonFormat(head);
  } else {
    CsvHeader header = FindHeader(head, options);
    position_ = header.body;
    format_ = std::make_unique<CsvFormat>(std::move(header));
  }

  position_.offset += head.data() - buffer_.From(0).data();
  return true;
}

RecordStream::Outcome RecordStream::Parse(const Position& position, Patience& patience,
                                          Record& record) {
  while (true) {
    const std::string_view text = buffer_.From(position.offset);
    const bool complete = buffer_.ended() || text.size() > kRecordBytes;
    if (text.empty() && complete) return Outcome::kEnded;

    if (!text.empty() && format_->Parse(text, complete, record)) {
      if (record.bytes > kRecordBytes) RefuseLongLine(position.line);
      return Outcome::kRecord;
    }
    if (!Fill(position, patience)) return Outcome::kPaused;
  }
}

bool RecordStream::Fill(const Position& position, Patience& patience) {
  if (buffer_.unfinished() > kRecordBytes) {
    RefuseLongLine(position.line + std::ranges::count(buffer_.From(position.offset), '\n'));
  }
  return buffer_.Fill(patience);
}

bool RecordStream::HoldsSample() const {
  return buffer_.ended() || buffer_.From(0).size() > kSampleBytes;
}

// The same lines, however the reads happened to fall.
std::string_view RecordStream::Head() const {
  const std::string_view text = buffer_.From(0);
  const std::size_t end = text.find('\n', kSampleBytes);
  return WithoutMark(end == std::string_view::npos ? text : text.substr(0, end + 1));
}

}  // namespace efda
