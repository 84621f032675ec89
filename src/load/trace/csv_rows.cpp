#include "attncost/load/trace/csv_rows.hpp"

#include <algorithm>
#include <span>

#include "attncost/core/error.hpp"
#include "attncost/load/names.hpp"

namespace attncost {
namespace {

bool is_total_label(const std::string& cell) {
  if (cell.empty() || cell.size() > std::string_view("grand total:").size() || cell.front() <= '9')
    return false;
  const std::string key = name_key(cell);
  return key == "total" || key == "totals" || key == "sum" || key == "grandtotal" ||
         key == "subtotal";
}

// Ordinary rows have these words too. pandas calls its margins "All".
bool may_label_totals(const std::string& cell) {
  const std::string key = name_key(cell);
  return key == "all" || key == "overall";
}

Count input_cell(const TraceRow& row) {
  return std::max({row.count(Field::prompt), row.count(Field::input), Count{0}});
}

Count output_cell(const TraceRow& row) { return std::max<Count>(row.count(Field::output), 0); }

}  // namespace

// An ordinary row can have a task called "sum", so a label further along is not enough.
bool CsvRows::is_totals(const TraceRow& row) const {
  const std::span<const std::string> cells = splitter_->cells();
  if (is_total_label(cells.front()) || is_total_label(row.model)) return true;
  const bool is_unnamed = cells.front().empty() && row.model.empty();
  if (is_unnamed && is_total_label(*std::ranges::find_if_not(cells, &std::string::empty)))
    return true;
  if (rows_ <= 1 || input_sum_ == 0 || input_cell(row) != input_sum_) return false;
  return std::ranges::any_of(cells, is_total_label) ||
         (output_cell(row) == output_sum_ &&
          (is_unnamed || std::ranges::any_of(cells, may_label_totals)));
}

void CsvRows::try_header(std::string_view line) {
  for (const char separator : kCsvSeparators) {
    auto splitter = std::make_unique<CsvSplitter>(separator);
    if (!splitter->feed(line)) continue;
    std::vector<std::optional<Field>> columns;
    for (const std::string& cell : splitter->cells()) columns.push_back(field_named(cell));
    // Only a part of Gemini's usage has that count.
    std::ranges::replace(columns, std::optional(Field::of_modality), std::optional<Field>());
    const auto times = [&](Field field) { return std::ranges::count(columns, field); };
    const auto inputs = times(Field::prompt) + times(Field::input);
    if (inputs == 0 || times(Field::output) + times(Field::total) == 0) continue;
    if (inputs > 1 || times(Field::output) > 1)
      refuse("the header has two columns of input or of output tokens; remove one");
    columns_ = std::move(columns);
    header_.assign(splitter->cells().begin(), splitter->cells().end());
    splitter_ = std::move(splitter);
    return;
  }
}

bool CsvRows::read(std::string_view line, TraceRow& row) {
  if (!has_header()) {
    try_header(line);
    return false;
  }
  inside_quotes_ = !splitter_->feed(line);
  if (inside_quotes_) return false;
  const std::span<const std::string> cells = splitter_->cells();
  const auto is_blank = [](const std::string& cell) { return cell.empty(); };
  // Files that were joined end to end repeat their header.
  if (std::ranges::all_of(cells, is_blank) || std::ranges::equal(cells, header_)) return false;
  if (cells.size() > columns_.size() &&
      !std::ranges::all_of(cells.subspan(columns_.size()), is_blank)) {
    refuse("it has {} cells, but the header has {}; quote any cell that holds the separator",
           cells.size(), columns_.size());
  }
  for (std::size_t at = 0; at < std::min(cells.size(), columns_.size()); ++at) {
    if (columns_[at]) row.set_text(*columns_[at], cells[at]);
  }
  if (is_totals(row)) refuse("it is a row of totals, which would be billed again; remove it");
  ++rows_;
  input_sum_ += input_cell(row);
  output_sum_ += output_cell(row);
  return true;
}

}  // namespace attncost
