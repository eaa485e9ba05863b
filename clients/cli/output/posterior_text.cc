#include <cmath>
#include <numeric>

#include <fmt/compile.h>

#include "base/text.h"
#include "cli/output/posterior_printer.h"
#include "cli/output/quantities.h"

namespace efda::cli {
namespace {

constexpr std::size_t kShownClasses = 5;
constexpr std::size_t kShownFeatures = 8;

// The places of the values, with the `count` of largest magnitude first, in order.
std::vector<std::size_t> LargestFirst(const auto& values, std::size_t count) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + static_cast<std::ptrdiff_t>(count), {},
                            [&](std::size_t i) { return std::pair(-std::abs(values[i]), i); });
  return order;
}

void AddClasses(const PosteriorRow& row, fmt::appender out) {
  fmt::format_to(out, "{}{} ", row.id().empty() ? "" : " ", row.PredictedOr("-"));

  const std::size_t all = row.probabilities.size();
  const std::size_t shown = row.message.top() > 0 ? all : std::min(all, kShownClasses);
  const std::vector<std::size_t> order = LargestFirst(row.probabilities, shown);
  for (const std::size_t i : std::span(order).first(shown)) {
    fmt::format_to(out, FMT_COMPILE(" {}={:.4f}"), row.ClassAt(i), row.probabilities[i]);
  }
  if (shown < all) fmt::format_to(out, " ...");
}

// `gap` goes before the first value.
void AddExtras(const PosteriorRow& row, const char* gap, fmt::appender out) {
  for (const v1::Table& extra : row.message.extras()) {
    if (IsReason(extra)) continue;
    if (IsByClass(extra)) fmt::format_to(out, "  {}:", Printable(extra.name()));

    const std::span<const double> values = row.Of(extra);
    for (std::size_t column = 0; column < values.size(); ++column) {
      const std::string name = IsByClass(extra)
                                   ? row.ClassAt(column)
                                   : Printable(extra.columns().at(static_cast<int>(column)));
      fmt::format_to(out, "{}{}={:.6g}", std::exchange(gap, " "), name, values[column]);
    }
  }
}

// On a line of their own.
void AddTerms(const PosteriorRow& row, fmt::appender out) {
  const char* gap = "\n  of which ";
  for (const v1::Posteriors::Term& term : row.terms() | std::views::take(kShownFeatures)) {
    fmt::format_to(out, "{}{} {} {:+.3g}", std::exchange(gap, ", "), Printable(term.feature()),
                   Quoted(term.text()), term.contribution());
  }
}

// The explanation has a line of its own, with the largest contributions first.
void AddReasons(const PosteriorRow& row, fmt::appender out) {
  if (row.Abstains()) fmt::format_to(out, "  abstained");
  if (const std::span<const double> novelty = row.Of("novelty"); !novelty.empty()) {
    if (!std::isnan(novelty.front())) fmt::format_to(out, "  novelty={:.2g}", novelty.front());
    if (novelty.back() != 0) fmt::format_to(out, "  low support");
  }

  const std::span<const double> values = row.Of("explanation");
  if (values.empty() || std::isnan(values[kClass])) return;
  fmt::format_to(out, "\n  log-odds of {} against {}: {:.3g}", row.ClassNumbered(values[kClass]),
                 row.ClassNumbered(values[kAgainst]), values[kLogOdds]);
  if (!std::isnan(values[kLower])) {
    fmt::format_to(out, " ({:.3g} to {:.3g})", values[kLower], values[kUpper]);
  }
  fmt::format_to(out, " = prior {:+.3g}", values[kPrior]);

  const std::span<const double> parts = row.Of("contributions");
  const std::size_t shown = std::min(parts.size(), kShownFeatures);
  const std::vector<std::size_t> order = LargestFirst(parts, shown);
  for (const std::size_t j : std::span(order).first(shown)) {
    fmt::format_to(out, ", {} {:+.3g}", row.features.at(j), parts[j]);
  }

  double others = 0;
  for (const std::size_t j : std::span(order).subspan(shown)) others += parts[j];
  if (shown < parts.size())
    fmt::format_to(out, ", {} {:+.3g}", Counted(parts.size() - shown, "other"), others);
  AddTerms(row, out);
}

}  // namespace

void AddText(const PosteriorRow& row, bool with_classes, fmt::memory_buffer& buffer) {
  const fmt::appender out(buffer);
  const std::size_t start = buffer.size();
  if (!row.id().empty()) fmt::format_to(out, "{} ", Printable(row.id()));
  if (with_classes && !row.IsRegression()) AddClasses(row, out);
  AddExtras(row, buffer.size() > start ? " " : "", out);
  AddReasons(row, out);
  buffer.push_back('\n');
}

}  // namespace efda::cli
