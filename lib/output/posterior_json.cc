// Written piece by piece: building a JSON value for each row would take ten times as long.
#include <cmath>

#include <fmt/compile.h>

#include "output/json_text.h"
#include "output/posterior_row.h"

namespace efda {
namespace {

using Buffer = fmt::memory_buffer;

void AddPiece(Buffer& buffer, std::string_view text) {
  buffer.resize(buffer.size() + text.size());
  text.copy(buffer.end() - text.size(), text.size());
}

// With the fewest digits that give the same value. Into a plain pointer, fmt is twice as fast.
template <typename Number>
  requires std::is_arithmetic_v<Number>
void AddPiece(Buffer& buffer, Number value) {
  constexpr std::size_t kLongest = 32;
  if (!std::isfinite(value)) return AddPiece(buffer, "null");

  buffer.reserve(buffer.size() + kLongest);
  const char* end = fmt::format_to(buffer.end(), FMT_COMPILE("{}"), value);
  buffer.resize(static_cast<std::size_t>(end - buffer.begin()));
}

void Add(Buffer& buffer, const auto&... pieces) { (AddPiece(buffer, pieces), ...); }

void AddByClass(const PosteriorRow& row, const auto& values, Buffer& buffer) {
  Add(buffer, "{");
  for (std::size_t column = 0; column < values.size(); ++column) {
    Add(buffer, column > 0 ? "," : "", row.ClassAt(column), ":", values[column]);
  }
  Add(buffer, "}");
}

void AddExtra(const PosteriorRow& row, const v1::Table& extra, Buffer& buffer) {
  Add(buffer, ",", JsonString(extra.name()), ":");
  if (IsByClass(extra)) return AddByClass(row, row.Of(extra), buffer);

  Add(buffer, "[");
  for (std::size_t j = 0; const double value : row.Of(extra))
    Add(buffer, j++ > 0 ? "," : "", value);
  Add(buffer, "]");
}

void AddReasons(const PosteriorRow& row, Buffer& buffer) {
  if (row.Abstains()) Add(buffer, R"(,"abstained":true)");
  if (const std::span<const double> novelty = row.Of("novelty"); !novelty.empty()) {
    Add(buffer, R"(,"novelty":)", novelty.front(), R"(,"low_support":)",
        novelty.back() != 0 ? "true" : "false");
  }

  const std::span<const double> values = row.Of("explanation");
  if (values.empty()) return;
  if (std::isnan(values[kClass])) return Add(buffer, R"(,"explanation":null)");

  Add(buffer, R"(,"explanation":{"class":)", row.ClassNumbered(values[kClass]));
  Add(buffer, R"(,"against":)", row.ClassNumbered(values[kAgainst]));
  Add(buffer, R"(,"log_odds":)", values[kLogOdds], R"(,"prior":)", values[kPrior]);
  if (std::isfinite(values[kUpper] - values[kLower])) {
    Add(buffer, R"(,"interval":[)", values[kLower], ",", values[kUpper], "]");
  } else {
    Add(buffer, R"(,"interval":null)");
  }

  Add(buffer, R"(,"contributions":{)");
  const std::span<const double> parts = row.Of("contributions");
  for (std::size_t j = 0; j < parts.size(); ++j) {
    Add(buffer, j > 0 ? "," : "", row.features.at(j), ":", parts[j]);
  }

  Add(buffer, R"(},"terms":[)");
  for (const char* gap = ""; const v1::Posteriors::Term& term : row.terms()) {
    Add(buffer, std::exchange(gap, ","), R"({"feature":)", JsonString(term.feature()),
        R"(,"text":)", JsonString(term.text()), R"(,"contribution":)", term.contribution(), "}");
  }
  Add(buffer, "]}");
}

}  // namespace

void AddJson(const PosteriorRow& row, JsonFields fields, Buffer& buffer) {
  Add(buffer, "{");
  if (!row.id().empty()) Add(buffer, R"("id":)", JsonString(row.id()), ",");
  if (fields.line > 0) Add(buffer, R"("line":)", fields.line, ",");

  if (row.IsRegression()) {
    const std::span<const double> prediction = row.Of(kPredictionExtra);
    Add(buffer, R"("predicted":)", prediction.front(), R"(,"mean":)", prediction.front(),
        R"(,"variance":)", prediction.back());
  } else {
    Add(buffer, R"("predicted":)", row.PredictedOr("null"), R"(,"posterior":)");
    AddByClass(row, row.probabilities, buffer);
    for (const v1::Table& extra : row.message.extras()) {
      if (!IsReason(extra)) AddExtra(row, extra, buffer);
    }
    AddReasons(row, buffer);
  }
  if (fields.has_learned) Add(buffer, R"(,"learned":)", row.learned);
  Add(buffer, "}");
}

}  // namespace efda
