#include "cli/output/posterior_printer.h"

#include <algorithm>
#include <numeric>

#include <fmt/compile.h>

#include "base/text.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "engine/metrics.h"

namespace efda::cli {
namespace {

constexpr std::size_t kShownClasses = 5;

bool NeedsNoEscapes(std::string_view text) {
  return std::ranges::all_of(text,
                             [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
}

}  // namespace

void PosteriorPrinter::SetClasses(std::vector<std::string_view> classes) {
  if (std::ranges::equal(classes, classes_)) return;

  classes_.assign(classes.begin(), classes.end());
  printed_classes_.clear();
  for (const std::string& name : classes_) {
    printed_classes_.push_back(json_ ? Dump(name) : Printable(name));
  }
}

// Written piece by piece: building a JSON value for each row would take ten times as long.
void PosteriorPrinter::AddJson(const Row& row) {
  const fmt::appender out(buffer_);
  Append("{");
  if (!row.id.empty() && NeedsNoEscapes(row.id)) {
    fmt::format_to(out, FMT_COMPILE("\"id\":\"{}\","), row.id);
  } else if (!row.id.empty()) {
    fmt::format_to(out, "\"id\":{},", Dump(row.id));
  }
  if (row.line > 0) fmt::format_to(out, FMT_COMPILE("\"line\":{},"), row.line);

  const std::optional<std::size_t> predicted = Prediction(row.probabilities);
  Append("\"predicted\":");
  Append(predicted ? std::string_view(printed_classes_[*predicted]) : "null");

  Append(",\"posterior\":{");
  for (std::size_t k = 0; k < row.probabilities.size(); ++k) {
    if (k > 0) Append(",");
    Append(printed_classes_[k]);
    fmt::format_to(out, FMT_COMPILE(":{}"), row.probabilities[k]);
  }
  fmt::format_to(out, FMT_COMPILE("}},\"learned\":{}}}\n"), row.learned);
}

void PosteriorPrinter::AddText(const Row& row) {
  const fmt::appender out(buffer_);
  if (!row.id.empty()) fmt::format_to(out, "{}  ", Printable(row.id));

  const std::optional<std::size_t> predicted = Prediction(row.probabilities);
  Append(predicted ? std::string_view(printed_classes_[*predicted]) : "-");
  Append(" ");

  std::vector<std::size_t> order(row.probabilities.size());
  std::iota(order.begin(), order.end(), 0);
  const std::span<std::size_t> shown =
      std::span(order).first(std::min(order.size(), kShownClasses));
  std::ranges::partial_sort(order, order.begin() + std::ssize(shown), {},
                            [&](std::size_t k) { return std::pair(-row.probabilities[k], k); });

  for (const std::size_t k : shown) {
    fmt::format_to(out, FMT_COMPILE(" {}={:.4f}"), printed_classes_[k], row.probabilities[k]);
  }
  Append(shown.size() < order.size() ? " ...\n" : "\n");
}

void PosteriorPrinter::Flush() {
  Write(file_, {buffer_.data(), buffer_.size()});
  buffer_.clear();
}

}  // namespace efda::cli
