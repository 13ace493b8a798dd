#pragma once

#include <map>
#include <set>

#include "hteflow/learn/features.hpp"
#include "hteflow/learn/train.hpp"

namespace hteflow::learn {

/// The rows that are usable for one target, in their order.
struct Dataset {
  std::string target;
  std::vector<const Json*> rows;
  std::vector<Sample> samples;
  Vector y;
  /// The names of the rows that were left out, by reason.
  std::map<std::string, std::vector<std::string>> left_out;
  std::string engine;  ///< of the rows; empty if they do not say

  /// The formula, or else where the row stood.
  std::string name(Index row) const;
  /// "3 with no value (MoNb, ...); ..." or empty.
  std::string explain_left_out() const;
};

/// Throws InputError for several engines, unless the filter pools them.
void require_one_engine(const std::set<std::string>& engines, const RowFilter& filter);

/// Throws InputError as `require_one_engine` does.
Dataset usable_rows(const std::vector<Json>& rows, const std::string& target,
                    const TrainOptions& options);
/// The same, but too few rows are an InputError too.
Dataset gather(const std::vector<Json>& rows, const std::string& target,
               const TrainOptions& options);
/// A column for each of several targets that have the same rows.
Matrix values_of(const std::vector<Dataset>& targets);

/// Throws InputError for no name, or one that is given twice.
void check_names(const std::vector<std::string>& targets, const std::vector<std::string>& features);

/// For each named feature whose name does not tell its unit, the heading that may.
Json unit_headings(const Dataset& data, const std::vector<std::string>& features);

/// One point per row, with the mean of its predictions if it was held out more than once.
Json parity_points(const Dataset& data, const Indices& rows, const Vector& residuals);

}  // namespace hteflow::learn
