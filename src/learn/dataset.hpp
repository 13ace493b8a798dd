#pragma once

#include <map>

#include "hteflow/learn/features.hpp"
#include "hteflow/learn/train.hpp"

namespace hteflow::learn {

/// The rows that can teach one target, in their order.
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

/// Throws InputError for rows of several engines, unless the filter settles it, and for too few.
Dataset gather(const std::vector<Json>& rows, const std::string& target, const TrainOptions& options);

/// Throws InputError for no name, or one that is given twice.
void check_names(const std::vector<std::string>& targets, const std::vector<std::string>& features);

/// One point per row, with the mean of its predictions if it was held out more than once.
Json parity_points(const Dataset& data, const Indices& rows, const Vector& residuals);

/// 0, 1 or 2 if the name is that of C11, C12 or C44, with GPa or no unit.
std::optional<int> cubic_constant(const std::string& name);

}  // namespace hteflow::learn
