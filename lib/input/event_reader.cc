#include "input/event_reader.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "input/batch_builder.h"
#include "input/file_columns.h"
#include "input/read_ahead.h"
#include "input/record_stream.h"
#include "input/survey.h"

namespace efda {
namespace {

constexpr std::size_t kChunkBytes = limits::kMebibyte;
constexpr std::size_t kSampleRows = 2'048;

// Long enough that a fast pipe is cut into the same chunks as its file.
constexpr Patience kChunkPatience = std::chrono::milliseconds(20);

Error AboutFile(const std::string& path, const Error& error) {
  return {error.cause(), "{}: {}", path == "-" ? "standard input" : Printable(path), error.what()};
}

}  // namespace

class EventReader::State {
 public:
  State(const Input& input, ReaderOptions options)
      : path_(input.path), options_(std::move(options)), columns_(options_), stream_(input) {
    options_.chunk_rows = std::clamp<std::size_t>(options_.chunk_rows, 1, limits::kMessageRows);

    Patience none{};
    Start(none);
  }

  static std::unique_ptr<State> Open(const Input& input, ReaderOptions options) {
    try {
      return std::make_unique<State>(input, std::move(options));
    } catch (const Error& error) {
      throw AboutFile(input.path, error);
    }
  }

  bool Read(Chunk& chunk) {
    Patience endless = Patience::max();
    const bool more = Peek(endless) == Outcome::kRecord;
    if (more && (!sampled_ || WakesColumn(record_, columns_))) Guarded([this] { TypeColumns(); });
    if (failure_) throw AboutFile(path_, *failure_);

    builder_.Start(columns_, chunk);
    if (more) Fill(chunk);
    builder_.Finish();
    return more;
  }

  bool WouldWait() {
    Patience none{};
    return Peek(none) == Outcome::kPaused;
  }

  [[nodiscard]] std::optional<double> Share() const { return stream_.Share(); }

 private:
  using Outcome = RecordStream::Outcome;

  // Keeps a fault of the whole file for later, so that the rows before it are handed over first.
  template <typename Step>
  void Guarded(Step step) {
    try {
      if (!failure_) step();
    } catch (const Error& error) {
      failure_ = error;
    }
  }

  bool Start(Patience& patience) {
    if (!stream_.Start(options_, patience)) return false;

    const Format& format = stream_.format();
    columns_.Extend(format.names());
    if (format.has_header()) {
      columns_.CheckRequired("the header");
    } else if (!stream_.live()) {
      columns_.CheckRequired("the first lines");
    }
    return true;
  }

  Outcome Parse(const Position& position, Patience& patience) {
    const Outcome outcome = stream_.Parse(position, patience, record_);
    columns_.Extend(stream_.format().names());
    return outcome;
  }

  Outcome SkipBlanks(Patience& patience) {
    if (!stream_.started() && !Start(patience)) return Outcome::kPaused;

    while (true) {
      const Outcome outcome = Parse(stream_.position(), patience);
      if (outcome == Outcome::kEnded) columns_.CheckRequired("any line");
      if (outcome != Outcome::kRecord || !record_.blank()) return outcome;
      stream_.Pass(record_);
    }
  }

  // Puts the next record in record_, without moving past it.
  Outcome Peek(Patience& patience) {
    Outcome outcome = Outcome::kEnded;
    Guarded([&] { outcome = SkipBlanks(patience); });
    return outcome;
  }

  // Types the columns that the next chunk has values for, from at least as many rows again.
  void TypeColumns() {
    const std::size_t due_rows = std::min(options_.chunk_rows, kSampleRows / 2);
    Patience patience = kSamplePatience;
    Position ahead = stream_.position();

    for (std::size_t rows = 0, bytes = 0; rows < kSampleRows && bytes < kSampleBytes;) {
      if (Parse(ahead, patience) != Outcome::kRecord) break;

      survey_.Add(record_, /*due=*/rows < due_rows && bytes < kChunkBytes);
      ahead.Pass(record_);
      rows += record_.blank() ? 0 : 1;
      bytes += record_.bytes;
    }

    survey_.Settle(stream_.format().usual_mark(), options_.date_order);
    sampled_ = true;
  }

  // A new column ends the chunk, since all rows of a batch have the same columns.
  void Fill(const Chunk& chunk) {
    Patience patience = kChunkPatience;
    std::size_t bytes = 0;

    while (chunk.lines.size() + chunk.errors.size() < options_.chunk_rows && bytes < kChunkBytes) {
      if (Peek(patience) != Outcome::kRecord) return;
      if (columns_.size() > builder_.columns() || WakesColumn(record_, columns_)) return;

      builder_.Add(record_, stream_.position().line);
      stream_.Pass(record_);
      bytes += std::max(record_.bytes, builder_.row_bytes());
    }
  }

  std::string path_;
  ReaderOptions options_;
  FileColumns columns_;
  RecordStream stream_;
  Record record_;
  BatchBuilder builder_;
  Survey survey_{columns_};
  bool sampled_ = false;
  std::optional<Error> failure_;
};

EventReader::EventReader(const std::string& name, std::string_view bytes, ReaderOptions options)
    : state_(State::Open({name, bytes}, std::move(options))) {}

EventReader::EventReader(const std::string& path, ReaderOptions options)
    : state_(State::Open({path}, std::move(options))) {
  if (!state_->Share()) return;
  ahead_ = std::make_unique<ReadAhead>([state = state_.get()](Chunk& chunk) {
    return state->Read(chunk) ? state->Share() : std::nullopt;
  });
}

EventReader::~EventReader() = default;

bool EventReader::Read(Chunk& chunk) { return ahead_ ? ahead_->Read(chunk) : state_->Read(chunk); }

bool EventReader::WouldWait() const { return !ahead_ && state_->WouldWait(); }

std::optional<double> EventReader::Share() const {
  return ahead_ ? std::optional(ahead_->share()) : std::nullopt;
}

}  // namespace efda
