#include "cli/output/posterior_printer.h"

#include "base/text.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "cli/output/posterior_row.h"
#include "wire/posteriors.h"

namespace efda::cli {

void PosteriorPrinter::Update(Names& names, const Texts& given) const {
  if (std::ranges::equal(given, names.given)) return;

  names = {.given = given};
  for (const std::string& name : given) {
    names.printed.push_back(format_ == Format::kJson ? JsonString(name) : Printable(name));
  }
}

void PosteriorPrinter::Print(const v1::Posteriors& posteriors, std::size_t rows,
                             std::span<const std::uint64_t> lines) {
  if (const std::string_view text = Text(posteriors, rows, lines); !text.empty())
    Write(file_, text);
}

std::string_view PosteriorPrinter::Text(const v1::Posteriors& posteriors, std::size_t rows,
                                        std::span<const std::uint64_t> lines) {
  const View<const float> probabilities = wire::Probabilities(posteriors);
  buffer_.clear();
  if (rows == 0) return {};

  Update(classes_, posteriors.classes());
  for (const v1::Table& extra : posteriors.extras()) {
    if (extra.name() == "contributions") Update(features_, extra.columns());
  }

  std::size_t index = 0;
  for (const v1::Posteriors::Coverage& run : posteriors.coverage()) {
    for (const std::size_t end = std::min(rows, index + run.rows()); index < end; ++index) {
      const PosteriorRow row{posteriors, classes_.printed, features_.printed, index,
                             probabilities[index]};
      if (format_ == Format::kJson) {
        AddJson(row, lines.empty() ? 0 : lines[index], run.learned(), buffer_);
      } else {
        AddText(row, /*with_classes=*/format_ == Format::kText, buffer_);
      }
    }
  }

  return {buffer_.data(), buffer_.size()};
}

}  // namespace efda::cli
