#include "cli/output/posterior_printer.h"

#include "base/text.h"
#include "cli/output/console.h"
#include "output/json_text.h"

namespace efda::cli {

PosteriorPrinter::PosteriorPrinter(std::FILE* file, Format format)
    : file_(file), format_(format), rows_(format == Format::kJson ? JsonString : Printable) {}

void PosteriorPrinter::Print(const v1::Posteriors& posteriors, std::size_t rows,
                             std::span<const std::uint64_t> lines) {
  if (const std::string_view text = Text(posteriors, rows, lines); !text.empty())
    Write(file_, text);
}

std::string_view PosteriorPrinter::Text(const v1::Posteriors& posteriors, std::size_t rows,
                                        std::span<const std::uint64_t> lines) {
  buffer_.clear();
  rows_.ForEach(posteriors, [&](const PosteriorRow& row) {
    if (row.index >= rows) return;
    if (format_ != Format::kJson)
      return AddText(row, /*with_classes=*/format_ == Format::kText, buffer_);

    AddJson(row, {.line = lines.empty() ? 0 : lines[row.index], .has_learned = true}, buffer_);
    buffer_.push_back('\n');
  });
  return {buffer_.data(), buffer_.size()};
}

}  // namespace efda::cli
