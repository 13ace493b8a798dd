#include "hteflow/base/table.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <ranges>
#include <tuple>

#include "hteflow/base/text.hpp"

namespace hteflow {
namespace {

using CsvRow = Table::Row;

constexpr std::size_t kMaxTableBytes = std::size_t{256} << 20;
constexpr std::size_t kMaxTableColumns = 2000;
constexpr std::size_t kMaxTableCells = 50'000'000;
constexpr std::size_t kRowsSearchedForHeader = 200;
constexpr std::string_view kFormulaStarts = "=+-@\t\r";

std::string table_as_utf8(std::string_view bytes, const std::string& source) {
  std::string text(bytes);
  if (const bool little = bytes.starts_with("\xff\xfe"); little || bytes.starts_with("\xfe\xff")) {
    std::u16string wide;
    for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
      wide += static_cast<char16_t>(static_cast<unsigned char>(bytes[little ? i : i + 1]) |
                                    static_cast<unsigned char>(bytes[little ? i + 1 : i]) << 8);
    }
    text = boost::locale::conv::utf_to_utf<char>(wide);
  }
  if (text.starts_with("PK\3\4") || contains(std::string_view(text).substr(0, 16), {"\0", 1})) {
    throw InputError(Location{source}, "this is not a text table; save it as CSV in UTF-8");
  }
  std::erase(text, '\0');
  const std::array<std::pair<const char*, const char*>, 7> spellings{{{"\ufeff", ""},
                                                                      {"\r\n", "\n"},
                                                                      {"\r", "\n"},
                                                                      {"\u00a0", " "},
                                                                      {"\u2212", "-"},
                                                                      {"\uff08", "("},
                                                                      {"\uff09", ")"}}};
  for (const auto& [from, to] : spellings) boost::replace_all(text, from, to);
  return text;
}

/// RFC 4180, with blanks allowed around a cell.
class CsvScanner {
 public:
  CsvScanner(std::string_view text, char separator) : text_(text), separator_(separator) {}

  /// The next rows that hold anything, without their trailing empty cells.
  std::vector<CsvRow> rows(std::size_t limit) {
    std::vector<CsvRow> rows;
    while (at_ < text_.size() && rows.size() < limit) {
      CsvRow row{line_, {}};
      do {
        row.cells.push_back(cell());
      } while (take(separator_));
      take('\n');
      ++line_;
      row.width = row.cells.size();
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
      if (!row.cells.empty() && !row.cells[0].starts_with("```")) rows.push_back(std::move(row));
    }
    return rows;
  }

  /// The line of a quote that is never closed, or 0.
  std::size_t open_quote() const { return open_quote_; }

 private:
  bool take(char letter) {
    if (at_ == text_.size() || text_[at_] != letter) return false;
    ++at_;
    return true;
  }

  std::string cell() {
    while (at_ < text_.size() && text_[at_] == ' ') ++at_;
    std::string value = take('"') ? quoted() : "";
    while (at_ < text_.size() && text_[at_] != separator_ && text_[at_] != '\n') {
      value += text_[at_++];
    }
    const bool guarded =
        value.size() > 1 && value[0] == '\'' && contains(kFormulaStarts, {&value[1], 1});
    return std::string(trim(std::string_view(value).substr(guarded ? 1 : 0)));
  }

  std::string quoted() {
    const std::size_t first_line = line_;
    std::string value;
    while (at_ < text_.size()) {
      const char letter = text_[at_++];
      if (letter == '"' && !take('"')) return value;
      if (letter == '\n') ++line_;
      value += letter;
    }
    open_quote_ = first_line;
    return value;
  }

  std::string_view text_;
  char separator_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
  std::size_t open_quote_ = 0;
};

std::string column_key(std::string_view name) {
  std::string key = to_lower(name);
  std::erase_if(key, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0; });
  return key;
}

std::string_view without_prefix(std::string_view name) {
  const std::size_t colon = name.find(": ");
  return colon == std::string_view::npos ? name : name.substr(colon + 2);
}

/// 0 for the same text, more for a looser match, and kNoMatch for none.
constexpr int kNoMatch = 4;
int name_distance(std::string_view wanted, std::string_view name) {
  if (wanted == name) return 0;
  const std::string key = column_key(wanted);
  if (key.empty()) return kNoMatch;
  if (key == column_key(name)) return 1;
  if (key == column_key(without_prefix(name))) return 2;
  const bool unit_suffix = name.ends_with("_GPa") || name.ends_with("_K");
  name = name.substr(0, unit_suffix ? name.rfind('_') : name.find_first_of("(["));
  return key == column_key(name) || key == column_key(without_prefix(name)) ? 3 : kNoMatch;
}

std::vector<std::size_t> matching_columns(std::string_view wanted,
                                          const std::vector<std::string>& names) {
  std::vector<std::size_t> found;
  for (const std::string_view alternative : split(wanted, '|')) {
    int best = kNoMatch - 1;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const int distance = wanted == names[i] ? 0 : name_distance(alternative, names[i]);
      if (distance < best) found.clear();
      if (distance <= best) found.push_back(i);
      best = std::min(best, distance);
    }
    if (!found.empty()) break;
  }
  return found;
}

/// How well one row, split by one separator, would serve as the header.
struct HeaderChoice {
  std::tuple<std::size_t, std::size_t> merit;
  char separator = ',';
  std::size_t row = 0;
};

HeaderChoice choose_header(std::string_view text, char separator,
                           const std::vector<std::string>& required) {
  const std::vector<CsvRow> rows = CsvScanner(text, separator).rows(kRowsSearchedForHeader);
  std::map<std::size_t, std::size_t> widths;
  for (const CsvRow& row : rows) ++widths[row.cells.size()];
  HeaderChoice best{{}, separator};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto& cells = rows[i].cells;
    const std::size_t found = std::ranges::count_if(
        required, [&](const auto& name) { return !matching_columns(name, cells).empty(); });
    const std::size_t words = std::ranges::count_if(cells, [](const std::string& cell) {
      return !cell.empty() && std::isdigit(static_cast<unsigned char>(cell[0])) == 0 &&
             !parse_number(cell);
    });
    const bool comment = cells[0].starts_with("# ") && widths[cells.size()] == 1;
    if (const std::tuple merit{found, words}; merit > best.merit && !comment) {
      best = {merit, separator, i};
    }
  }
  return best;
}

bool is_missing_value(std::string_view cell) {
  constexpr std::array<std::string_view, 8> kWords{"",     "nan",  "na", "n/a",
                                                   "#n/a", "null", "-",  "none"};
  return std::ranges::find(kWords, to_lower(cell)) != kWords.end();
}

bool looks_numeric(std::string_view cell) {
  return cell.find_first_not_of("0123456789+-.,eE ") == std::string_view::npos &&
         cell.find_first_of("0123456789") != std::string_view::npos;
}

bool is_units_row(const CsvRow& row, const CsvRow& next) {
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    const std::string& cell = row.cells[i];
    const bool bracketed = cell.ends_with(']') || (cell.starts_with('(') && cell.ends_with(')'));
    if (cell.empty() || cell == "-" || bracketed) continue;
    const std::string_view below = split(next.cells[i], ' ')[0];
    if (looks_numeric(cell) || !(looks_numeric(below) || below.empty())) return false;
  }
  return true;
}

bool is_totals_row(const CsvRow& row) {
  const std::string key =
      column_key(*std::ranges::find_if(row.cells, [](const auto& cell) { return !cell.empty(); }));
  return key == "total" || key == "totals" || key == "sum" || key == "average" || key == "mean";
}

/// The decimal mark that a number shows by itself: '.', ',', ' ' for none, or '?' as in 1,234.
char evident_mark(std::string_view digits) {
  const std::size_t last = digits.find_last_of(".,");
  if (last == std::string_view::npos) return ' ';
  if (digits.find(digits[last]) != last) return digits[last] == '.' ? ',' : '.';
  const std::size_t first = digits.find_first_not_of("+-");
  const bool doubtful = digits.find_first_of(".,") == last && last > first && last - first <= 3 &&
                        digits[first] != '0' && digits.size() - last == 4 &&
                        digits.find_first_of("eE") == std::string_view::npos;
  return doubtful ? '?' : digits[last];
}

/// Drops marks that stand between thousands, and nowhere else.
std::optional<double> parse_with_mark(std::string_view digits, char mark) {
  std::string plain;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    if (digits[i] == mark) {
      plain += '.';
    } else if (contains(",. ", digits.substr(i, 1))) {
      const std::size_t end =
          std::min(digits.find_first_not_of("0123456789", i + 1), digits.size());
      if (end - i != 4 || i == 0 || contains(plain, ".")) return std::nullopt;
    } else {
      plain += digits[i];
    }
  }
  return parse_number(plain);
}

std::string csv_cell(const Json& value) {
  if (value.is_null()) return "";
  std::string text = value.is_string() ? value.get<std::string>() : dump(value);
  if (value.is_number()) return text == "null" ? "" : text;
  if (value.is_array() && std::ranges::all_of(value, &Json::is_string)) {
    text = join(value.get<std::vector<std::string>>(), ";");
  }
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && contains(kFormulaStarts, {&text[first], 1}))
    text.insert(0, "'");
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

}  // namespace

Table::Table(std::string_view text, std::string source, const std::vector<std::string>& required)
    : source_(std::move(source)) {
  const std::string clean = table_as_utf8(text, source_);
  HeaderChoice header;
  for (const char separator : {',', ';', '\t', '|'}) {
    const HeaderChoice choice = choose_header(clean, separator, required);
    if (choice.merit > header.merit) header = choice;
  }
  CsvScanner scanner(clean, header.separator);
  std::vector<Row> rows = scanner.rows(clean.size());
  if (scanner.open_quote() != 0) {
    throw InputError(Location{source_, scanner.open_quote()}, "a quote is never closed");
  }
  if (rows.empty()) throw InputError(Location{source_}, "the table is empty");
  columns_ = rows[header.row].cells;
  const std::size_t width = std::min(
      rows[header.row].width, std::ranges::max(rows | std::views::transform([](const Row& row) {
                                                 return row.cells.size();
                                               })));
  if (width > kMaxTableColumns || width * rows.size() > kMaxTableCells) {
    throw InputError(Location{source_}, "a table may have at most {} columns and {} cells",
                     kMaxTableColumns, kMaxTableCells);
  }
  // A spreadsheet pads the header above columns that have no name.
  columns_.resize(width);
  for (const std::string& name : required) column(name);
  take_rows(std::move(rows), header.row);

  marks_.resize(columns_.size());
  for (const Row& row : rows_) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const char mark = looks_numeric(row.cells[i]) ? evident_mark(row.cells[i]) : ' ';
      if (mark == '.') marks_[i].point = all_marks_.point = true;
      if (mark == ',') marks_[i].comma = all_marks_.comma = true;
    }
  }
}

void Table::take_rows(std::vector<Row> rows, std::size_t header) {
  for (std::size_t i = header + 1; i < rows.size(); ++i) {
    Row& row = rows[i];
    const bool comment =
        row.cells[0].starts_with("# ") || (row.cells[0].starts_with('#') && row.cells.size() == 1);
    if (comment || row.cells == rows[header].cells) continue;
    if (row.cells.size() > columns_.size()) {
      throw InputError(Location{source_, row.line},
                       "{} cells under a header of {}; quote any cell that holds the separator",
                       row.cells.size(), columns_.size());
    }
    row.cells.resize(columns_.size());
    rows_.push_back(std::move(row));
  }
  if (rows_.size() > 1 && is_totals_row(rows_.back())) rows_.pop_back();
  if (rows_.size() > 1 && is_units_row(rows_[0], rows_[1])) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string& unit = rows_[0].cells[i];
      if (column_key(columns_[i]).ends_with(column_key(unit))) continue;
      columns_[i] += unit.ends_with(')') || unit.ends_with(']') ? " " + unit : " (" + unit + ")";
    }
    rows_.erase(rows_.begin());
  }
}

Table Table::read(const fs::path& path, const std::vector<std::string>& required) {
  return {read_file(path, kMaxTableBytes), path.string(), required};
}

std::optional<std::size_t> Table::find(std::string_view name) const {
  const std::vector<std::size_t> found = matching_columns(name, columns_);
  if (found.size() > 1) {
    throw InputError(Location{source_}, "'{}' fits both column {} ('{}') and column {} ('{}')",
                     split(name, '|')[0], found[0] + 1, columns_[found[0]], found[1] + 1,
                     columns_[found[1]]);
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::size_t Table::column(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  const std::string_view first = split(name, '|')[0];
  throw InputError(Location{source_}, "no column '{}'{}", first, did_you_mean(first, columns_));
}

const std::string& Table::text(std::size_t row, std::size_t column) const {
  return rows_.at(row).cells.at(column);
}

char Table::decimal_mark(std::string_view digits, std::size_t row, std::size_t column) const {
  const char own = evident_mark(digits);
  if (own != '?') return own == ' ' ? '.' : own;
  const Marks& seen = marks_[column];
  if (seen.point != seen.comma) return seen.point ? '.' : ',';
  const bool point = contains(digits, ".");
  if (point && (all_marks_.point || !all_marks_.comma)) return '.';
  if (!point && all_marks_.point != all_marks_.comma) return all_marks_.point ? '.' : ',';
  throw InputError(
      location(row),
      "'{}' in column '{}' may be a decimal or thousands; write numbers with a decimal "
      "point and no thousands mark",
      digits, columns_[column]);
}

std::optional<double> Table::number(std::size_t row, std::size_t column) const {
  std::string_view cell = text(row, column);
  if (is_missing_value(cell)) return std::nullopt;
  // The column's own unit may be typed after the number.
  if (const std::size_t blank = cell.rfind(' '); blank != std::string_view::npos) {
    const std::string unit(cell.substr(blank + 1));
    const std::string& name = columns_[column];
    if (name.ends_with("_" + unit) || name.ends_with("(" + unit + ")"))
      cell = trim(cell.substr(0, blank));
  }
  const auto value =
      looks_numeric(cell) ? parse_with_mark(cell, decimal_mark(cell, row, column)) : std::nullopt;
  if (!value) {
    throw InputError(location(row), "'{}' in column '{}' is not a number", text(row, column),
                     columns_[column]);
  }
  return value;
}

std::string csv_line(const std::vector<Json>& cells) {
  std::vector<std::string> texts;
  texts.reserve(cells.size());
  for (const Json& cell : cells) texts.push_back(csv_cell(cell));
  return join(texts, ",") + "\n";
}

}  // namespace hteflow
