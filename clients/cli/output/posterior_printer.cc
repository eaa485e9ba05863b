#include "cli/output/posterior_printer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/compile.h>

#include "base/text.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "wire/posteriors.h"

namespace efda::cli {
namespace {

constexpr std::size_t kShownClasses = 5;
constexpr std::size_t kShownFeatures = 8;

bool NeedsNoEscapes(std::string_view text) {
  return std::ranges::all_of(text,
                             [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
}

bool IsRegression(const v1::Posteriors& message) {
  return !message.extras().empty() && message.extras(0).name() == "prediction";
}

bool IsByClass(const v1::Table& extra) {
  return extra.name() == "scores" || extra.name() == "log_posteriors";
}

bool IsReason(const v1::Table& extra) {
  return extra.name() == "novelty" || extra.name() == "explanation" ||
         extra.name() == "contributions";
}

// The columns of the extra "explanation".
enum Explained : std::uint8_t { kClass, kAgainst, kLogOdds, kPrior, kLower, kUpper };

}  // namespace

std::string_view PosteriorPrinter::Row::id() const {
  return message.ids().empty() ? std::string_view() : message.ids(static_cast<int>(index));
}

std::size_t PosteriorPrinter::Row::ClassAt(std::size_t column) const {
  if (message.top() == 0) return column;
  return message.top_classes(static_cast<int>(index * message.top() + column));
}

std::optional<std::size_t> PosteriorPrinter::Row::Predicted() const {
  if (message.classes_size() < 2 || Abstains()) return std::nullopt;
  if (!message.decisions().empty()) return message.decisions(static_cast<int>(index));
  return ClassAt(Prediction(probabilities).value_or(0));
}

std::span<const double> PosteriorPrinter::Row::Of(const v1::Table& extra) const {
  const std::size_t width = static_cast<std::size_t>(extra.values_size()) / message.rows();
  return {extra.values().data() + index * width, width};
}

bool PosteriorPrinter::Row::Abstains() const {
  return !message.decisions().empty() &&
         std::cmp_equal(message.decisions(static_cast<int>(index)), message.classes_size());
}

const v1::Table* PosteriorPrinter::Row::Find(std::string_view extra) const {
  const auto found = std::ranges::find(message.extras(), extra, &v1::Table::name);
  return found == message.extras().end() ? nullptr : &*found;
}

std::span<const double> PosteriorPrinter::Row::Of(std::string_view extra) const {
  const v1::Table* table = Find(extra);
  return table == nullptr ? std::span<const double>() : Of(*table);
}

void PosteriorPrinter::SetClasses(const v1::Posteriors& posteriors) {
  if (std::ranges::equal(posteriors.classes(), classes_)) return;

  classes_.assign(posteriors.classes().begin(), posteriors.classes().end());
  printed_classes_.clear();
  for (const std::string& name : classes_) {
    printed_classes_.push_back(format_ == Format::kJson ? Dump(name) : Printable(name));
  }
}

void PosteriorPrinter::AddJsonNumber(double value) {
  if (!std::isfinite(value)) return Append("null");
  fmt::format_to(fmt::appender(buffer_), FMT_COMPILE("{}"), value);
}

void PosteriorPrinter::AddJsonExtra(const Row& row, const v1::Table& extra) {
  const bool by_class = IsByClass(extra);
  fmt::format_to(fmt::appender(buffer_), ",{}:{}", Dump(extra.name()), by_class ? '{' : '[');

  const std::span<const double> values = row.Of(extra);
  for (std::size_t column = 0; column < values.size(); ++column) {
    if (column > 0) Append(",");
    if (by_class) Append(printed_classes_.at(row.ClassAt(column)) + ":");
    AddJsonNumber(values[column]);
  }
  Append(by_class ? "}" : "]");
}

void PosteriorPrinter::AddJsonReasons(const Row& row) {
  const fmt::appender out(buffer_);
  if (row.Abstains()) Append(",\"abstained\":true");
  if (const std::span<const double> novelty = row.Of("novelty"); !novelty.empty()) {
    Append(",\"novelty\":");
    AddJsonNumber(novelty.front());
    fmt::format_to(out, ",\"low_support\":{}", novelty.back() != 0);
  }

  const std::span<const double> values = row.Of("explanation");
  if (values.empty()) return;
  if (std::isnan(values[kClass])) return Append(",\"explanation\":null");
  fmt::format_to(
      out, R"(,"explanation":{{"class":{},"against":{},"log_odds":{},"prior":{},"interval":)",
      ClassNamed(values[kClass]), ClassNamed(values[kAgainst]), values[kLogOdds], values[kPrior]);
  const bool has_interval = std::isfinite(values[kUpper] - values[kLower]);
  Append(has_interval ? fmt::format("[{},{}]", values[kLower], values[kUpper]) : "null");

  Append(",\"contributions\":{");
  for (int j = 0; const double contribution : row.Of("contributions")) {
    const std::string& name = row.Find("contributions")->columns(j);
    fmt::format_to(out, "{}{}:", j++ > 0 ? "," : "",
                   NeedsNoEscapes(name) ? '"' + name + '"' : Dump(name));
    AddJsonNumber(contribution);
  }
  Append("}}");
}

// Written piece by piece: building a JSON value for each row would take ten times as long.
void PosteriorPrinter::AddJson(const Row& row, std::uint64_t line, std::uint64_t learned) {
  const fmt::appender out(buffer_);
  Append("{");
  if (const std::string_view id = row.id(); !id.empty() && NeedsNoEscapes(id)) {
    fmt::format_to(out, FMT_COMPILE("\"id\":\"{}\","), id);
  } else if (!id.empty()) {
    fmt::format_to(out, "\"id\":{},", Dump(id));
  }
  if (line > 0) fmt::format_to(out, FMT_COMPILE("\"line\":{},"), line);

  Append("\"predicted\":");
  if (IsRegression(row.message)) {
    const std::span<const double> prediction = row.Of(row.message.extras(0));
    AddJsonNumber(prediction.front());
    Append(",\"mean\":");
    AddJsonNumber(prediction.front());
    Append(",\"variance\":");
    AddJsonNumber(prediction.back());
  } else {
    const std::optional<std::size_t> predicted = row.Predicted();
    Append(predicted ? std::string_view(printed_classes_[*predicted]) : "null");
    Append(",\"posterior\":{");
    for (std::size_t column = 0; column < row.probabilities.size(); ++column) {
      if (column > 0) Append(",");
      Append(printed_classes_[row.ClassAt(column)]);
      fmt::format_to(out, FMT_COMPILE(":{}"), row.probabilities[column]);
    }
    Append("}");
    for (const v1::Table& extra : row.message.extras()) {
      if (!IsReason(extra)) AddJsonExtra(row, extra);
    }
    if (!row.message.extras().empty() || row.Abstains()) AddJsonReasons(row);
  }
  fmt::format_to(out, FMT_COMPILE(",\"learned\":{}}}\n"), learned);
}

void PosteriorPrinter::AddTextExtras(const Row& row) {
  const fmt::appender out(buffer_);
  for (const v1::Table& extra : row.message.extras()) {
    if (IsReason(extra)) continue;
    if (IsByClass(extra)) fmt::format_to(out, "  {}:", Printable(extra.name()));

    const std::span<const double> values = row.Of(extra);
    for (std::size_t column = 0; column < values.size(); ++column) {
      const std::string name = IsByClass(extra)
                                   ? printed_classes_.at(row.ClassAt(column))
                                   : Printable(extra.columns().at(static_cast<int>(column)));
      const bool is_first = buffer_.size() == 0 || buffer_[buffer_.size() - 1] == '\n';
      fmt::format_to(out, "{}{}={:.6g}", is_first ? "" : " ", name, values[column]);
    }
  }
}

// The explanation has a line of its own, with the largest contributions first.
void PosteriorPrinter::AddTextReasons(const Row& row) {
  const fmt::appender out(buffer_);
  if (row.Abstains()) Append("  abstained");
  if (const std::span<const double> novelty = row.Of("novelty"); !novelty.empty()) {
    if (!std::isnan(novelty.front())) fmt::format_to(out, "  novelty={:.2g}", novelty.front());
    if (novelty.back() != 0) Append("  low support");
  }

  const std::span<const double> values = row.Of("explanation");
  if (values.empty() || std::isnan(values[kClass])) return;
  fmt::format_to(out, "\n  log-odds of {} against {}: {:.3g}", ClassNamed(values[kClass]),
                 ClassNamed(values[kAgainst]), values[kLogOdds]);
  if (!std::isnan(values[kLower]))
    fmt::format_to(out, " ({:.3g} to {:.3g})", values[kLower], values[kUpper]);
  fmt::format_to(out, " = prior {:+.3g}", values[kPrior]);

  const std::span<const double> parts = row.Of("contributions");
  std::vector<int> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  const auto part = [parts](int j) { return parts[static_cast<std::size_t>(j)]; };
  std::ranges::stable_sort(order, {}, [&](int j) { return -std::abs(part(j)); });

  double others = 0;
  for (std::size_t shown = 0; const int j : order) {
    if (shown++ >= kShownFeatures) {
      others += part(j);
    } else {
      fmt::format_to(out, ", {} {:+.3g}", Printable(row.Find("contributions")->columns(j)),
                     part(j));
    }
  }
  if (order.size() > kShownFeatures)
    fmt::format_to(out, ", {} others {:+.3g}", order.size() - kShownFeatures, others);
}

void PosteriorPrinter::AddText(const Row& row) {
  const fmt::appender out(buffer_);
  if (!row.id().empty()) fmt::format_to(out, "{} ", Printable(row.id()));

  if (format_ == Format::kText && !IsRegression(row.message)) {
    const std::optional<std::size_t> predicted = row.Predicted();
    fmt::format_to(out, "{}{} ", row.id().empty() ? "" : " ",
                   predicted ? std::string_view(printed_classes_[*predicted]) : "-");

    std::vector<std::size_t> order(row.probabilities.size());
    std::iota(order.begin(), order.end(), 0);
    const auto shown = std::span(order).first(
        row.message.top() > 0 ? order.size() : std::min(order.size(), kShownClasses));
    std::ranges::partial_sort(order, order.begin() + std::ssize(shown), {},
                              [&](std::size_t i) { return std::pair(-row.probabilities[i], i); });

    for (const std::size_t i : shown) {
      fmt::format_to(out, FMT_COMPILE(" {}={:.4f}"), printed_classes_[row.ClassAt(i)],
                     row.probabilities[i]);
    }
    if (shown.size() < order.size()) Append(" ...");
  }
  AddTextExtras(row);
  AddTextReasons(row);
  Append("\n");
}

void PosteriorPrinter::Print(const v1::Posteriors& posteriors, std::size_t rows,
                             std::span<const std::uint64_t> lines) {
  const View<const float> probabilities = wire::Probabilities(posteriors);
  if (rows > 0) SetClasses(posteriors);

  std::size_t index = 0;
  for (const v1::Posteriors::Coverage& run : posteriors.coverage()) {
    for (const std::size_t end = std::min(rows, index + run.rows()); index < end; ++index) {
      const Row row{posteriors, index, probabilities[index]};
      format_ == Format::kJson ? AddJson(row, lines.empty() ? 0 : lines[index], run.learned())
                               : AddText(row);
    }
  }

  Write(file_, {buffer_.data(), buffer_.size()});
  buffer_.clear();
}

}  // namespace efda::cli
