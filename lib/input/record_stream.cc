#include "input/record_stream.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "input/csv_format.h"
#include "input/json_format.h"

namespace efda {
namespace {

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

void CheckColumnar(std::string_view head) {
  const auto refuse = [](std::string_view format, std::string_view reader) {
    throw Error(Cause::kMalformed,
                "it is {}, which is not read; convert it, as in `python3 -c \"import pandas; "
                "pandas.{}('FILE').to_csv('rows.csv', index=False)\"`",
                format, reader);
  };
  if (head.starts_with("PAR1\x15")) refuse("Parquet", "read_parquet");
  if (head.starts_with(std::string_view("ARROW1\0", 7))) refuse("Arrow (Feather)", "read_feather");
}

// What pandas writes unless it is told otherwise: {"x":{"0":1,"1":2},"y":{"0":3,"1":4}}.
bool IsJsonByColumn(std::string_view head) {
  constexpr std::string_view kFirstRow = R"(":{"0":)";

  const std::size_t first = head.find(kFirstRow);
  return head.starts_with("{\"") && first == head.find('"', 2) &&
         head.find(kFirstRow, first + 1) != std::string_view::npos &&
         head.find('\n') + 1 == head.size();
}

// Names the kinds of file that are often taken for CSV or JSON Lines.
void CheckKind(std::string_view head) {
  CheckPacking(head);
  CheckColumnar(head);
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    throw Error(Cause::kMalformed,
                "it is UTF-16; save it as \"CSV UTF-8\", or convert it with "
                "`iconv -f UTF-16 -t UTF-8`");
  }

  const std::string_view line = FirstLine(head);
  if (line.find('\0') != std::string_view::npos) {
    throw Error(Cause::kMalformed, "it is not UTF-8 text; save it as CSV or JSON Lines");
  }
  const bool is_remark = line.starts_with("//") || line.starts_with('#') || line.starts_with("```");
  if (is_remark && JsonLayout::IsNeeded(head.substr(head.find('\n') + 1)).value_or(false)) {
    throw Error(Cause::kMalformed, "it is JSON, but starts with {}; remove that line",
                Quoted(line));
  }
  if (IsJsonByColumn(head)) {
    throw Error(Cause::kMalformed,
                "it is JSON with one object for each column; write one for each row, as in "
                "`to_json(orient=\"records\")`");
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
  if (buffer_.is_json() || IsJson(head)) {
    format_ = MakeJsonFormat(head, options);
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
  return WithoutByteOrderMark(end == std::string_view::npos ? text : text.substr(0, end + 1));
}

}  // namespace efda
