#include "wire/model_file.h"

#include <bit>
#include <utility>

#include <xxhash.h>

#include "base/error.h"
#include "efda/v1/stored.pb.h"
#include "engine/engine.h"
#include "engine/log/bytes.h"

namespace efda::wire {
namespace {

static_assert(std::endian::native == std::endian::little,
              "the wire and the files are little-endian");

constexpr std::uint32_t kVersion = 2;
constexpr std::size_t kPieceBytes = 6 * limits::kMebibyte;
constexpr std::size_t kLongestRecord = 2 * limits::kModelBytes;

struct FileHeader {
  std::uint32_t version;
  std::uint32_t models;  // In format 1. A later one ends with an empty record.
};

struct RecordHeader {
  std::uint64_t size;
  std::uint64_t checksum;
};

std::uint64_t Checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

Error Damaged(std::string_view how) {
  return {Cause::kInvalid, "the model file is damaged: {}", how};
}

}  // namespace

ModelFileWriter::ModelFileWriter() : ready_(kModelFileMagic) {
  bytes::Put(FileHeader{kVersion, 0}, ready_);
}

void ModelFileWriter::Add(std::string state, std::optional<LogContents> log) {
  v1::StoredModel count;
  count.set_records(log ? log->segments.size() + 1 : 0);
  count.AppendToString(&state);
  records_.push_back(std::make_shared<Blob>(std::move(state)));
  if (!log) return;

  records_.insert(records_.end(), log->segments.begin(), log->segments.end());
  records_.push_back(std::make_shared<Blob>(std::move(log->tail)));
}

void ModelFileWriter::Add(const std::string& name, const Model& model, Model::Extent extent) {
  Add(EncodeState({name, model.Save(extent)}),
      extent == Model::Extent::kWithLog ? std::optional(model.log().Contents()) : std::nullopt);
}

void ModelFileWriter::Finish() { records_.push_back(std::make_shared<Blob>(std::string())); }

std::string ModelFileWriter::Next() {
  if (!ready_.empty() || records_.empty()) return std::exchange(ready_, {});

  std::string piece;
  if (!record_.buffer) {
    record_ = records_.front()->Read(0, records_.front()->size());
    bytes::Put(RecordHeader{record_.bytes.size(), Checksum(record_.bytes)}, piece);
  }
  piece += bytes::Take(std::min(record_.bytes.size(), kPieceBytes), record_.bytes);
  if (record_.bytes.empty()) {
    record_ = {};
    records_.pop_front();
  }
  return piece;
}

void ModelFileReader::Expect(Expected expected, std::size_t bytes) {
  expected_ =
      expected == Expected::kRecordHeader && models_left_ == 0 ? Expected::kNothing : expected;
  size_ = bytes;
}

void ModelFileReader::TakeHeader(std::string_view bytes) {
  bytes.remove_prefix(kModelFileMagic.size());
  const auto header = bytes::Take<FileHeader>(bytes);
  if (header.version < 1 || header.version > kVersion) {
    throw Error(Cause::kInvalid,
                "the model file has format version {}, and this release reads up to {}: it is "
                "from a newer release, or damaged",
                header.version, kVersion);
  }
  if (header.version == 1) {
    models_left_ = header.models;
  } else if (header.models != 0) {
    throw Damaged("its header is invalid");
  }
}

void ModelFileReader::TakeRecord(std::string record) {
  if (Checksum(record) != checksum_) throw Damaged("a checksum does not match");

  if (!model_ && !models_left_ && record.empty()) {
    models_left_ = 0;
    return;
  }
  if (!model_) {
    model_ = DecodeState(std::move(record));
    model_->name = std::string(ModelName(model_->name));
    if (model_->records > 0 && !model_->state.log) throw Damaged("an export has events");
    if (models_left_ && model_->state.log) pages_.emplace(*model_->state.log, on_segment_);
  } else if (--model_->records; pages_) {
    pages_->Add(std::move(record));

  } else if (model_->records > 0) {
    on_segment_(log_.segments.emplace_back(std::make_shared<Blob>(std::move(record))));
  } else {
    log_.tail = std::move(record);
  }
  if (model_->records > 0) return;

  if (pages_) log_ = std::move(*pages_).Finish();
  pages_.reset();
  if (models_left_) --*models_left_;
  on_model_(*std::exchange(model_, {}), std::exchange(log_, {}));
}

void ModelFileReader::Add(std::string_view bytes) {
  while (!bytes.empty() || (expected_ == Expected::kRecord && size_ == 0)) {
    if (expected_ == Expected::kNothing) throw Damaged("it is too long");

    buffer_ += bytes::Take(std::min(size_ - buffer_.size(), bytes.size()), bytes);
    if (expected_ == Expected::kHeader &&
        !kModelFileMagic.starts_with(buffer_.substr(0, kModelFileMagic.size()))) {
      throw Error(Cause::kInvalid, "not an efda model file");
    }
    if (buffer_.size() < size_) return;

    std::string whole = std::exchange(buffer_, {});
    if (expected_ != Expected::kRecordHeader) {
      expected_ == Expected::kHeader ? TakeHeader(whole) : TakeRecord(std::move(whole));
      Expect(Expected::kRecordHeader, sizeof(RecordHeader));
      continue;
    }

    std::string_view rest = whole;
    const auto header = bytes::Take<RecordHeader>(rest);
    if (header.size > kLongestRecord) throw Damaged("a record is too long");
    checksum_ = header.checksum;
    Expect(Expected::kRecord, header.size);
  }
}

void ModelFileReader::Finish() const {
  if (expected_ == Expected::kNothing) return;
  const bool has_magic = expected_ != Expected::kHeader || buffer_.size() >= kModelFileMagic.size();
  throw Error(Cause::kInvalid, "{}",
              has_magic ? "the model file is cut short" : "not an efda model file");
}

Model LoadChecked(ModelState state, LogContents log) {
  Model model(std::move(state), std::move(log));
  model.log().Verify(model.schema().classes().size());
  return model;
}

}  // namespace efda::wire
