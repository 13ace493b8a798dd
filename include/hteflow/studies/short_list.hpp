#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hteflow/learn/rows.hpp"
#include "hteflow/studies/filter.hpp"

namespace hteflow::studies {

/// Higher for a better row by that column. Rows without a value, or with a flag that spoils it,
/// come last.
double rank_by(const Json& row, const std::string& column, bool ascending);

/// Which rows of a first stage qualify for the second, and in what order, as `export` would say.
class ShortList {
 public:
  /// `sort` may be empty. Throws InputError for a condition or a column that is not understood.
  ShortList(const std::vector<std::string>& where, const std::string& sort, bool ascending);

  /// Nothing if the row fails a condition; otherwise its `rank_by`.
  std::optional<double> rank(const Json& row) const;
  /// Every column that it reads.
  std::vector<std::string> columns() const;

 private:
  Filter filter_;
  std::string sort_;
  bool ascending_;
};

}  // namespace hteflow::studies
