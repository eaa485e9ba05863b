#include "cli/output/refusal_printer.h"

#include <utility>

#include "base/text.h"
#include "cli/output/console.h"
#include "cli/output/quantities.h"

namespace efda::cli {
namespace {

constexpr std::uint64_t kListedPerColumn = 10;

}  // namespace

RefusalPrinter::RefusalPrinter(std::string file)
    : file_(std::move(file)), is_capped_(IsTerminal(stderr)) {}

RefusalPrinter::~RefusalPrinter() {
  if (unlisted_ == 0) return;

  ErasePassingLine();
  const std::string line =
      fmt::format("efda: {}: and {}\n", file_, Counted(unlisted_, "more refused row"));
  std::fputs(line.c_str(), stderr);  // Unlike Say(), this cannot throw.
}

void RefusalPrinter::Print(const LineError& error) {
  if (is_capped_ && ++by_column_[error.column] > kListedPerColumn) {
    if (++unlisted_ == 1)
      Say("{}: more of these are only counted; to list them all, add 2>refused.txt", file_);
    return;
  }
  Say("{}: line {}{}: {}", file_, error.line,
      error.column.empty() ? "" : ", " + Printable(error.column), Printable(error.message));
}

}  // namespace efda::cli
