#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hteflow/base/error.hpp"
#include "hteflow/base/files.hpp"
#include "hteflow/base/json.hpp"

namespace hteflow {

/// A CSV table as people save it: any of , ; tab or | between cells, a byte order mark, CRLF,
/// empty rows, a title above the header. Column names match whatever their letter case.
class Table {
 public:
  /// The header is the first row that holds all of `required`.
  Table(std::string_view text, std::string source, const std::vector<std::string>& required);
  static Table read(const fs::path& path, const std::vector<std::string>& required);

  const std::vector<std::string>& columns() const { return columns_; }
  std::size_t rows() const { return rows_.size(); }

  std::optional<std::size_t> find(std::string_view name) const;
  /// Like `find`, but a missing column is an InputError that suggests the nearest name.
  std::size_t column(std::string_view name) const;

  /// A cell without the blanks around it.
  const std::string& text(std::size_t row, std::size_t column) const;
  /// Nothing for an empty cell; InputError with the line for one that is not a number.
  std::optional<double> number(std::size_t row, std::size_t column) const;
  Location location(std::size_t row) const { return {source_, rows_[row].line}; }

 private:
  struct Row {
    std::size_t line = 0;
    std::vector<std::string> cells;
  };

  std::string source_;
  std::vector<std::string> columns_;
  std::vector<Row> rows_;
};

/// One CSV line, with its line end. Null is an empty cell, a list of texts is joined by ";", and
/// text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_line(const std::vector<Json>& cells);

}  // namespace hteflow
