#pragma once

#include <string>
#include <vector>

#include "hteflow/base/json.hpp"

namespace hteflow::report {

/// A field of a record, as a column for people.
struct Column {
  std::string field;
  int decimals = 1;  ///< for numbers that are not integers
};

/// A value as people read it: "-" for null, "yes" or "no", lists joined by commas.
std::string cell_text(const Json& value, int decimals);

/// `text` without control characters, which could take over a terminal.
std::string printable(std::string_view text);

/// `label` and then `text` as lines of at most 80 columns, each indented as far as the label.
std::string wrapped(const std::string& label, const std::string& text);

/// The given columns of records as an aligned table.
std::string format_table(const std::vector<Json>& records, const std::vector<Column>& columns);

}  // namespace hteflow::report
