#include "cli/commands/source.h"

#include <algorithm>
#include <ranges>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands/doubts.h"
#include "cli/output/console.h"
#include "cli/output/quantities.h"
#include "engine/engine.h"
#include "input/file_columns.h"

namespace efda::cli {
namespace {

ReaderOptions OptionsOf(const RowArguments& arguments, const v1::Spec& spec) {
  ReaderOptions options = arguments.reader;
  options.date_order = arguments.DateOrder();
  for (const v1::Spec::Feature& feature : spec.features()) {
    options.known_features[feature.name()] = ValueTypeOf(feature.type());
  }
  return options;
}

bool HasClasses(const v1::Spec& spec) {
  const auto response = spec.settings().find("response");
  return response == spec.settings().end() ||
         (response->second != "gaussian" && response->second != "poisson");
}

// Spreadsheets count days from 1900, and these are the years 1982 to 2064.
bool IsDayNumber(double time) { return time >= 30'000 && time <= 60'000; }

bool HasText(const TextColumn& column) {
  return std::ranges::any_of(column.values, [](const std::string& text) { return !text.empty(); });
}

}  // namespace

Source::Source(const std::string& path, const RowArguments& arguments, const v1::Spec& spec)
    : name_(path == "-" ? "standard input" : Printable(path)),
      model_(arguments.model),
      soft_label_prefix_(arguments.soft_label_prefix),
      options_(OptionsOf(arguments, spec)),
      reader_(path, options_),
      progress_(name_),
      refusals_(name_),
      knows_model_(!spec.kind().empty()),
      has_classes_(HasClasses(spec)) {
  ExpectKind(spec.kind());
}

void Source::ExpectKind(std::string_view kind) { learns_counters_ |= kind != "auto"; }

// From the numeric columns whose names start with the prefix; the rest of a name is its class.
void Source::MoveSoftLabels(Batch& batch) const {
  const std::string& prefix = *soft_label_prefix_;
  for (const TextColumn& column : batch.categories) {
    if (!column.name.starts_with(prefix)) continue;
    throw Error(Cause::kInvalid, "{}: the soft labels {} are not numbers", name_,
                Quoted(column.name));
  }

  const ConstView numbers{batch.numbers.As<double>().data(), batch.rows, batch.width()};
  Indices features;
  Indices shares;
  batch.soft_classes.clear();
  for (std::size_t j = 0; const std::string& name : std::exchange(batch.names, {})) {
    const bool is_share = name.starts_with(prefix);
    (is_share ? shares : features).push_back(j++);
    is_share ? batch.soft_classes.push_back(name.substr(prefix.size()))
             : batch.names.push_back(name);
  }

  const Matrix soft_labels = PickColumns(numbers, shares);
  batch.soft_labels.assign(soft_labels.values().begin(), soft_labels.values().end());
  batch.numbers.Assign(PickColumns(numbers, features).values());
}

// A file's columns only ever grow in number.
void Source::KeepFeatureNames(const Batch& batch) {
  if (batch.names.size() + batch.categories.size() == features_.size()) return;

  features_ = batch.names;
  for (const TextColumn& column : batch.categories) features_.push_back(column.name);
}

std::vector<std::string> Source::NewFeatures() const {
  std::vector<std::string> names = features_;
  std::erase_if(names,
                [this](const std::string& name) { return options_.known_features.contains(name); });
  return names;
}

std::string Source::ExplainNoLabels() const {
  const std::optional<std::string> likely = LikelyLabel(NewFeatures());
  const bool may_be_spaced = features_.size() == 1 && features_[0].find(' ') != std::string::npos;
  return fmt::format(
      "{} has no labels. The class goes in the column \"label\", or in the one that "
      "--label-column names{}. Its features are {}{}",
      name_, likely ? fmt::format(" (did you mean {}?)", Quoted(*likely)) : "",
      ListNames(features_), may_be_spaced ? "; spaces do not separate columns" : "");
}

std::string Source::HowToUndo() const {
  return fmt::format(
      "To undo that, take the events back with `efda retract {}ID...`, or make the model forget "
      "everything with `efda reset {}`",
      model_.empty() ? "" : fmt::format("--model {} ", model_), ModelName(model_));
}

// The user may have forgotten --label-column, and a late label would then learn its own copy.
void Source::SayUnlabelled() const {
  Say("{} has no labels, so its events wait for theirs: see efda label", name_);

  const std::vector<std::string> names = NewFeatures();
  if (names.empty() || options_.label_column) return;

  const std::optional<std::string> likely = LikelyLabel(names);
  Say("if the labels are in {}, that column has been taken for a feature. {}. Then send the file "
      "again with --label-column {}",
      likely ? Quoted(*likely) : (names.size() > 1 ? "one of " : "") + ListNames(names),
      HowToUndo(), likely ? Quoted(*likely) : "NAME");
}

void Source::NoteForgottenLabels(const Batch& batch) const {
  if (!batch.labels.absent() || !batch.soft_classes.empty() || options_.label_column) return;

  const std::vector<std::string> names = NewFeatures();
  if (knows_model_ ? names.empty() : !LikelyLabel(names)) return;
  HasText(batch.ids) ? SayUnlabelled() : Say("{}", ExplainNoLabels());
}

// `batch` is null at the end of the file.
void Source::CheckLabels(const Batch* batch) {
  if (!requires_labels_) return;

  if (batch != nullptr) {
    requires_labels_ = !HasText(batch->labels) && batch->soft_classes.empty();
    has_ids_ = has_ids_ || HasText(batch->ids);
    const bool may_have_later =
        !batch->labels.absent() || !batch->ids.absent() || options_.label_column;
    if (!requires_labels_ || may_have_later) return;
  } else if (refused_ > 0) {
    return;
  } else if (rows_ == 0) {
    throw Error(Cause::kInvalid, "{} has no rows", name_);
  }

  if (!has_ids_) throw Error(Cause::kInvalid, "{}", ExplainNoLabels());
  has_only_ids_ = true;
  requires_labels_ = false;
}

void Source::Expect(const Schema& schema) {
  for (const std::string& name : schema.classes().texts()) ExpectClass(name);
  for (const Feature& feature : schema.features()) {
    if (!feature.categorical()) continue;
    Lookalikes& seen = categories_[feature.name];
    for (const std::string& level : schema.levels(feature.column).texts()) seen.Add(level);
  }
}

void Source::NoteLookalikes(const TextColumn& column, Lookalikes& seen) const {
  for (std::size_t i = 0; i < column.values.size() && !seen.done(); ++i) {
    const std::optional<std::string> twin = seen.Add(column.values[i]);
    if (!twin) continue;

    Say("{}: {} and {} look alike, but count as two {}", name_, Quoted(*twin),
        Quoted(column.values[i]),
        &seen == &classes_ ? "classes" : "categories of " + Quoted(column.name));
  }
}

void Source::NoteUnlearnable(const Batch& batch) const {
  if (has_classes_ && LooksContinuous(batch.labels)) {
    Say("{}: the labels look like a quantity, but each distinct number counts as a class; to "
        "predict a number, use a model with --kind glm --set response=gaussian",
        name_);
  }
  NoteRowCounters(batch);
}

void Source::NoteDates(const Batch& batch) const {
  if (!batch.times.empty() && std::ranges::all_of(batch.times, IsDayNumber)) {
    Say("{}: times such as {} are read as seconds since 1970; if they are a spreadsheet's dates, "
        "save them as in 2024-03-01 14:30",
        name_, batch.times.front());
  }

  const auto is_date = [](const std::string& text) { return text.empty() || OrderShownBy(text); };
  for (const TextColumn& column : batch.categories) {
    if (column.type != TextColumn::Type::kCategory || !HasText(column) ||
        options_.known_features.contains(column.name) ||
        !std::ranges::all_of(column.values, is_date)) {
      continue;
    }
    Say("{}: the dates in {}, such as {}, do not show whether the day or the month comes first, so "
        "they count as categories; give --date-order dmy or mdy",
        name_, Quoted(column.name), Quoted(std::ranges::max(column.values)));
  }
}

void Source::NoteDoubtfulLabels() {
  for (const auto& [word, rows] : std::exchange(doubtful_labels_, {})) {
    Say("{}: {} means no label, which leaves {} unlabelled; if it is a class, put it in quotes",
        name_, Quoted(word), Counted(rows, "row"));
  }
}

void Source::NoteRowCounters(const Batch& batch) const {
  std::vector<std::string> names = RowCounters(batch);
  std::erase_if(names,
                [this](const std::string& name) { return options_.known_features.contains(name); });
  if (names.empty()) return;

  const bool is_one = names.size() == 1;
  const char* them = is_one ? "it" : "them";
  Say("{}: the {} {} only {} the rows, rising with each of the first {}{}", name_,
      is_one ? "column" : "columns", ListNames(names), is_one ? "counts" : "count", batch.rows,
      learns_counters_ ? fmt::format("; leave {} out with --ignore-column", them)
                       : fmt::format(", so the model leaves {} out", them));
}

// What is read as it is written, but may not be meant so.
void Source::NoteDoubts(const Batch& batch) {
  if (has_classes_) NoteLookalikes(batch.labels, classes_);
  for (const TextColumn& column : batch.categories) {
    if (column.type == TextColumn::Type::kCategory)
      NoteLookalikes(column, categories_[column.name]);
  }
  if (rows_ > 0) return;

  if (knows_model_ && !options_.unlabelled) NoteUnlearnable(batch);
  NoteDates(batch);
  if (!watches_labels_) return;

  NoteForgottenLabels(batch);
  if (RepeatsIds(batch)) {
    Say("{}: many rows repeat an earlier id, so they are taken as duplicates or corrections. If "
        "the "
        "ids name something else, such as customers, give --id-column none",
        name_);
  }
}

void Source::KeepWholeLabels(Chunk& chunk) {
  Chunk kept;
  for (std::size_t row = 0; row < chunk.batch.rows; ++row) {
    const Batch& batch = chunk.batch;
    if (batch.ids[row].empty() || batch.labels[row].empty()) {
      Refuse(chunk.lines[row], "",
             batch.ids[row].empty() ? "a label without an id" : "an id without a label");
      continue;
    }
    kept.batch.ids.Add(batch.ids[row]);
    kept.batch.labels.Add(batch.labels[row]);
    if (!batch.weights.empty()) kept.batch.weights.push_back(batch.weights[row]);
    kept.lines.push_back(chunk.lines[row]);
    ++kept.batch.rows;
  }
  chunk = std::move(kept);
}

bool Source::Read(Chunk& chunk) {
  while (reader_.Read(chunk)) {
    progress_.Advance(chunk.lines.size() + chunk.errors.size(), reader_.Share());
    for (const LineError& error : chunk.errors) Refuse(error.line, error.column, error.message);
    for (const auto& [word, rows] : chunk.doubtful_labels) doubtful_labels_[word] += rows;
    if (options_.only_labels) KeepWholeLabels(chunk);
    if (chunk.batch.rows == 0) continue;

    if (soft_label_prefix_) MoveSoftLabels(chunk.batch);
    KeepFeatureNames(chunk.batch);
    CheckLabels(&chunk.batch);
    NoteDoubts(chunk.batch);
    rows_ += chunk.batch.rows;
    return true;
  }
  NoteDoubtfulLabels();
  CheckLabels(nullptr);
  return false;
}

bool Source::WouldWait() {
  progress_.Advance(0, reader_.Share());
  return reader_.WouldWait();
}

void Source::NoteUnmatched(const Batch& batch) {
  if (options_.known_features.empty()) return;

  const auto note = [this](const std::string& column) {
    if (options_.known_features.contains(column) || !noted_.insert(column).second) return;
    Say("{}: the column {} is not a feature of the model{}", name_, Quoted(column),
        Hint(column, std::views::keys(options_.known_features)));
  };
  for (const std::string& name : batch.names) note(name);
  for (const TextColumn& column : batch.categories) note(column.name);
}

std::vector<std::string> Source::AbsentFeatures() const {
  const std::set<std::string> present(features_.begin(), features_.end());
  std::vector<std::string> absent;
  for (const auto& [name, type] : options_.known_features) {
    if (!present.contains(name)) absent.push_back(name);
  }
  return absent;
}

void Source::NoteAbsent() const {
  const std::vector<std::string> absent = AbsentFeatures();
  if (absent.empty() || features_.empty()) return;

  Say("{} has no values for the declared {} {}{}", name_,
      absent.size() == 1 ? "feature" : "features", ListNames(absent),
      absent.size() == 1 ? Hint(absent[0], NewFeatures()) : "");
}

void Source::NoteLacking() const {
  std::vector<std::string> absent = AbsentFeatures();
  for (const std::string& name : options_.ignored_columns) std::erase(absent, name);
  if (absent.empty() || rows_ == 0) return;

  if (absent.size() == 1) {
    Say("{} lacks the model's feature {}, which counts as missing", name_, Quoted(absent[0]));
  } else {
    Say("{} lacks {} of the model's {} features, which count as missing: {}", name_, absent.size(),
        options_.known_features.size(), ListNames(absent));
  }
}

void Source::NoteRenamed() const {
  std::vector<std::string> absent = AbsentFeatures();
  for (const std::string& name : options_.ignored_columns) std::erase(absent, name);
  const std::vector<std::string> added = NewFeatures();
  if (absent.empty() || added.empty()) return;

  Say("{} lacks the model's {}, and has {} that the model did not; a column that was renamed "
      "counts "
      "as a new feature",
      name_, ListNames(absent), ListNames(added));
}

void Source::Refuse(std::uint64_t line, const std::string& column, const std::string& message) {
  ++refused_;
  const LineError error{line, column, message};
  if (on_refusal) on_refusal(error);
  refusals_.Print(error);
}

}  // namespace efda::cli
