#pragma once

#include <vector>

#include "hteflow/studies/pyrochlores.hpp"

namespace hteflow::studies::pyrochlores {

/// The compounds that a workflow asks for, and what is to be done with each.
struct Grid {
  static Keys keys();
  /// Throws InputError, at the line of the key, for a setting that cannot be met.
  explicit Grid(const Settings& settings);

  /// Null for a formula that is not on the grid.
  const Compound* find(const std::string& formula) const;
  bool melts(const Compound& compound) const;
  std::vector<std::string> elements() const;

  std::vector<Compound> compounds;
  std::vector<std::string> melted;  ///< labels
  MeltSchedule schedule;
};

}  // namespace hteflow::studies::pyrochlores
