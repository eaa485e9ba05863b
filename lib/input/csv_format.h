// The rows of a CSV or TSV file, checked against its header.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "input/csv_header.h"
#include "input/csv_splitter.h"
#include "input/format.h"

namespace efda {

class CsvFormat final : public Format {
 public:
  explicit CsvFormat(CsvHeader header);

  bool Parse(std::string_view text, bool complete, Record& record) override;

  [[nodiscard]] const std::vector<std::string>& names() const override { return header_.names; }
  [[nodiscard]] bool has_header() const override { return true; }
  [[nodiscard]] DecimalMark usual_mark() const override;

 private:
  [[nodiscard]] bool RepeatsHeader(const std::vector<Cell>& cells) const;

  CsvHeader header_;
  CsvSplitter splitter_;
  std::size_t name_bytes_ = 0;
};

}  // namespace efda
