#include "cli/commands/source.h"

#include <algorithm>

#include "base/text.h"
#include "cli/output/console.h"
#include "feature/schema.h"

namespace efda::cli {
namespace {

ReaderOptions WithFeatures(ReaderOptions options, const v1::Spec& spec) {
  for (const v1::Spec::Feature& feature : spec.features()) {
    options.known_features[feature.name()] =
        feature.type() == kCategorical ? ColumnType::kCategory : ColumnType::kNumber;
  }
  return options;
}

bool HasText(const TextColumn& column) {
  return std::ranges::any_of(column.values, [](const std::string& text) { return !text.empty(); });
}

}  // namespace

Source::Source(const std::string& path, ReaderOptions options, const v1::Spec& spec)
    : name_(path == "-" ? "standard input" : Printable(path)),
      options_(WithFeatures(std::move(options), spec)),
      reader_(path, options_) {}

// `batch` is null at the end of the file.
void Source::CheckLabels(const Batch* batch) {
  if (!requires_labels_) return;

  if (batch != nullptr) {
    requires_labels_ = !HasText(batch->labels) && !HasText(batch->ids);
    if (!batch->labels.absent() || !batch->ids.absent() || options_.label_column) return;
  } else if (refused_ > 0) {
    return;
  }
  throw Error(Cause::kInvalid,
              "{} has no labels. The class goes in the column \"label\", or in the one that "
              "--label-column names",
              name_);
}

bool Source::Read(Chunk& chunk) {
  while (reader_.Read(chunk)) {
    for (const LineError& error : chunk.errors) Refuse(error.line, error.column, error.message);
    if (chunk.batch.rows == 0) continue;

    CheckLabels(&chunk.batch);
    return true;
  }
  CheckLabels(nullptr);
  return false;
}

void Source::NoteUnmatched(const Batch& batch) {
  if (options_.known_features.empty()) return;

  const auto note = [this](const std::string& column) {
    if (options_.known_features.contains(column) || !noted_.insert(column).second) return;
    Say("{}: the column {} is not a feature of the model", name_, Quoted(column));
  };
  for (const std::string& name : batch.names) note(name);
  for (const TextColumn& column : batch.categories) note(column.name);
}

void Source::Refuse(std::uint64_t line, const std::string& column, const std::string& message) {
  ++refused_;
  Say("{}: line {}{}: {}", name_, line, column.empty() ? "" : ", " + Printable(column),
      Printable(message));
}

}  // namespace efda::cli
