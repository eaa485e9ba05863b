// The file that holds exported models: versioned, and checksummed throughout. It is written and
// read a piece at a time. See daemon/storage/README.md.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "engine/log/migration.h"
#include "engine/model.h"
#include "wire/stored.h"

namespace efda::wire {

inline constexpr std::string_view kModelFileMagic = "EFDAMODL";

class ModelFileWriter {
 public:
  ModelFileWriter();

  // `state` is from EncodeState(). A model that has a log there needs its contents.
  void Add(std::string state, std::optional<LogContents> log);
  void Add(const std::string& name, const Model& model, Model::Extent extent);
  void Finish();

  // The next bytes of what was added, up to about a segment of a log. Empty if there are none.
  std::string Next();
  [[nodiscard]] bool empty() const { return ready_.empty() && records_.empty(); }

 private:
  std::string ready_;
  std::deque<std::shared_ptr<Blob>> records_;
  Slice record_;  // What is left of the first, once that has been started.
};

// It throws for a file that is damaged, or from a newer release.
class ModelFileReader {
 public:
  using OnSegment = PageMigration::OnSegment;
  using OnModel = std::function<void(NamedState, LogContents)>;

  ModelFileReader(OnSegment on_segment, OnModel on_model)
      : on_segment_(std::move(on_segment)), on_model_(std::move(on_model)) {}

  void Add(std::string_view bytes);
  void Finish() const;

 private:
  enum class Expected : std::uint8_t { kHeader, kRecordHeader, kRecord, kNothing };

  void TakeHeader(std::string_view bytes);
  void TakeRecord(std::string record);

  void Expect(Expected expected, std::size_t bytes);

  OnSegment on_segment_;
  OnModel on_model_;

  Expected expected_ = Expected::kHeader;
  std::size_t size_ = 16;  // Of what is expected.
  std::string buffer_;
  std::uint64_t checksum_ = 0;
  std::optional<std::uint32_t> models_left_;  // Only format 1 counts them.

  std::optional<NamedState> model_;
  LogContents log_;
  std::optional<PageMigration> pages_;
};

// A file's model, with every event of its log checked.
Model LoadChecked(ModelState state, LogContents log);

}  // namespace efda::wire
