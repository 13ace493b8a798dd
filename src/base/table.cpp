// Where a table's header and rows are, and which column a name means.

#include "hteflow/base/table.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

#include "csv.hpp"
#include "hteflow/base/text.hpp"
#include "table_numbers.hpp"

namespace hteflow {
namespace {

constexpr std::size_t kRowsSearchedForHeader = 200;
constexpr std::size_t kRemarksKept = 200;

/// How well one row, split by one separator, would serve as the header.
struct HeaderChoice {
  std::tuple<std::size_t, std::size_t> merit;  ///< the expected names that it has, and its words
  char separator = ',';
  std::size_t row = 0;
};

bool is_comment(const Table::Row& row) {
  return row.cells[0].starts_with("# ") || (row.cells[0].starts_with('#') && row.cells.size() == 1);
}

HeaderChoice choose_header(std::string_view text, char separator,
                           const std::vector<std::string>& required, const TableLayout& layout) {
  const auto [rows, open_quote, too_large] = scan_csv(text, separator, kRowsSearchedForHeader);
  // The limit is then the fault to tell, unless another separator finds the expected names.
  const auto too_wide = [](const Table::Row& row) { return row.cells.size() > kMaxTableColumns; };
  if (too_large || std::ranges::any_of(rows, too_wide))
    return {{0, kMaxTableColumns + 1}, separator};
  std::map<std::size_t, std::size_t> widths;
  for (const Table::Row& row : rows) ++widths[row.cells.size()];
  HeaderChoice best{{}, separator};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto& cells = rows[i].cells;
    const bool comment =
        cells[0].starts_with("# ") && (widths[cells.size()] == 1 || cells.size() == 1);
    if (comment) continue;
    std::size_t found = std::ranges::count_if(
        required, [&](const auto& name) { return !convertible_headings(name, cells).empty(); });
    if (layout.is_header && layout.is_header(cells)) ++found;
    const std::size_t words = std::ranges::count_if(cells, [](const std::string& cell) {
      return !cell.empty() && std::isdigit(static_cast<unsigned char>(cell[0])) == 0 &&
             !parse_number(cell);
    });
    if (const std::tuple merit{found, words}; merit > best.merit) best = {merit, separator, i};
    // No later row can do better than one that has every expected name and nothing but words.
    if (layout.is_header == nullptr && found == required.size() && words == widths.rbegin()->first)
      break;
  }
  return best;
}

bool is_units_row(const Table::Row& row, const Table::Row& next) {
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    const std::string& cell = row.cells[i];
    if (cell.empty() || cell == "-") continue;
    if (looks_numeric(cell)) return false;
    const std::string_view below = split(next.cells[i], ' ')[0];
    if (below.empty() || looks_numeric(below)) continue;
    if (contains(below, "\u00b1") && !contains(cell, "\u00b1")) continue;
    // Above text, "(wt%)" is a unit and "(TiZr)50(NbTa)" is data.
    const bool marked = cell.ends_with(']') || cell.ends_with(')') || contains(cell, "%");
    const bool plain = cell.find_first_of("0123456789") == std::string::npos &&
                       (contains(cell, "%") ? cell.size() <= 10 : cell == to_lower(cell));
    const bool in_brackets = cell.size() > 2 && marked && contains("([", cell.substr(0, 1));
    if (!(marked && plain) && !(in_brackets && is_known_unit(cell.substr(1, cell.size() - 2))))
      return false;
  }
  return true;
}

bool is_totals_row(const Table::Row& row) {
  const std::string key =
      heading_key(*std::ranges::find_if(row.cells, [](const auto& cell) { return !cell.empty(); }));
  return key == "total" || key == "totals" || key == "sum" || key == "average" || key == "mean";
}

bool is_footnote(const Table::Row& row) {
  return row.cells.size() == 1 &&
         (row.cells[0].starts_with('*') || heading_key(row.cells[0]).starts_with("note"));
}

[[noreturn]] void refuse_size(const std::string& source) {
  throw InputError(Location{source}, "a table may have at most {} columns and {} cells",
                   kMaxTableColumns, kMaxTableCells);
}

}  // namespace

Table::Table(std::string_view text, std::string source, const std::vector<std::string>& required,
             const TableLayout& layout)
    : source_(std::move(source)) {
  const std::string clean = table_as_utf8(text, source_);
  HeaderChoice header;
  for (const char separator : {',', ';', '\t', '|'}) {
    const HeaderChoice choice = choose_header(clean, separator, required, layout);
    if (choice.merit > header.merit) header = choice;
  }
  auto [rows, open_quote, too_large] = scan_csv(clean, header.separator, clean.size());
  if (open_quote != 0) throw InputError(Location{source_, open_quote}, "a quote is never closed");
  if (too_large) refuse_size(source_);
  if (rows.empty()) throw InputError(Location{source_}, "the table is empty");

  std::size_t widest = 1;
  for (const Row& row : rows) {
    if (!is_comment(row)) widest = std::max(widest, row.cells.size());
  }
  if (!layout.list_heading.empty() && std::get<0>(header.merit) == 0 && widest == 1) {
    rows.insert(rows.begin(), Row{0, {layout.list_heading}, 1});
    header.row = 0;
  }
  // A spreadsheet pads the header above columns that have no name.
  columns_ = rows[header.row].cells;
  columns_.resize(std::max(columns_.size(), std::min(rows[header.row].width, widest)));
  if (widest > kMaxTableColumns || columns_.size() * rows.size() > kMaxTableCells)
    refuse_size(source_);

  const std::optional<Row> overfull = take_rows(std::move(rows), header.row);
  take_units();
  for (const std::string& name : required) quantity(name);
  if (overfull) {
    throw InputError(Location{source_, overfull->line},
                     "{} cells under a header of {}; quote any cell that holds the separator",
                     overfull->cells.size(), columns_.size());
  }
  find_decimal_marks();
}

std::optional<Table::Row> Table::take_rows(std::vector<Row> rows, std::size_t header) {
  rows_.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Row& row = rows[i];
    if (i == header || row.cells == rows[header].cells) continue;
    const bool prose = is_comment(row) || (is_footnote(row) && columns_.size() > 1);
    if (prose) row.cells = {join(row.cells, ", ")};
    if (prose || i < header) {
      if (remarks_.size() < kRemarksKept) remarks_.push_back(std::move(row));
      continue;
    }
    if (row.cells.size() > columns_.size()) return row;
    row.cells.resize(columns_.size());
    rows_.push_back(std::move(row));
  }
  if (rows_.size() > 1 && is_totals_row(rows_.back())) rows_.pop_back();
  return std::nullopt;
}

void Table::take_units() {
  if (rows_.size() < 2 || !is_units_row(rows_[0], rows_[1])) return;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::string& cell = rows_[0].cells[i];
    const bool bracketed = cell.ends_with(')') || cell.ends_with(']');
    const std::string unit = bracketed ? cell : "(" + cell + ")";
    const std::string given = heading_key(unit);
    const bool repeated = given.empty() ? !contains(cell, "%") || contains(columns_[i], "%")
                                        : given == heading_key(unit_in(columns_[i]).text) ||
                                              columns_[i].ends_with("_" + cell);
    if (!repeated) columns_[i] += " " + unit;
  }
  rows_.erase(rows_.begin());
}

Table Table::read(const fs::path& path, const std::vector<std::string>& required,
                  const TableLayout& layout) {
  return {read_file(path, kMaxTableBytes), path.string(), required, layout};
}

std::optional<std::size_t> Table::only(std::string_view name,
                                       const std::vector<std::size_t>& found) const {
  if (found.size() > 1) {
    throw InputError(Location{source_}, "'{}' fits both column {} ('{}') and column {} ('{}')",
                     split(name, '|')[0], found[0] + 1, columns_[found[0]], found[1] + 1,
                     columns_[found[1]]);
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::optional<std::size_t> Table::find(std::string_view name) const {
  return only(name, matching_headings(name, columns_));
}

std::size_t Table::column(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  const std::string_view first = split(name, '|')[0];
  throw InputError(Location{source_}, "no column '{}'{}", first, hint_or_list(first, columns_));
}

Table::Quantity Table::quantity(std::string_view name, std::string_view unit_of) const {
  const auto found = only(name, convertible_headings(name, columns_));
  const std::size_t index = found ? *found : column(name);
  if (unit_of.empty() && !contains(name, "|")) unit_of = name;
  if (!unit_in(unit_of).stated() || heading_key(unit_of) == heading_key(columns_[index]))
    return {index, {}};
  try {
    return {index, heading_conversion(columns_[index], unit_of)};
  } catch (const InputError& error) {
    throw InputError(Location{source_}, "{}", error.what());
  }
}

const std::string& Table::text(std::size_t row, std::size_t column) const {
  return rows_.at(row).cells.at(column);
}

std::vector<Table::Remark> Table::remarks(std::size_t column) const {
  std::vector<Remark> found;
  for (const Row& row : remarks_) {
    // A heading over a group of columns stands above the first of them.
    std::size_t at = std::min(column, row.cells.size() - 1);
    while (at > 0 && row.cells[at].empty()) --at;
    found.push_back({{source_, row.line}, row.cells[at]});
  }
  return found;
}

}  // namespace hteflow
