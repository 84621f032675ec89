#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "attncost/load/csv.hpp"
#include "attncost/load/trace/row.hpp"

namespace attncost {

// Reads the lines of a CSV file. Whatever stands above its header is passed over.
class CsvRows {
 public:
  // Returns whether the line completed a row of data. A quoted cell can span lines.
  bool read(std::string_view line, TraceRow& row);
  [[nodiscard]] bool has_header() const { return !columns_.empty(); }
  [[nodiscard]] bool is_inside_quotes() const { return inside_quotes_; }

 private:
  void try_header(std::string_view line);
  [[nodiscard]] bool is_totals(const TraceRow& row) const;

  std::unique_ptr<CsvSplitter> splitter_;
  std::vector<std::optional<Field>> columns_;
  std::vector<std::string> header_;
  bool inside_quotes_ = false;
  // Of the rows so far.
  Count rows_ = 0;
  Count input_sum_ = 0;
  Count output_sum_ = 0;
};

}  // namespace attncost
