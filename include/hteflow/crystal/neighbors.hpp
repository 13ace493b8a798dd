#pragma once

#include <Eigen/Core>

#include <vector>

#include "hteflow/crystal/structure.hpp"

namespace hteflow::crystal {

/// From one atom to one periodic image of another, or of itself.
struct Bond {
  int to = 0;
  Eigen::Vector3i image;   ///< the cell vectors added to the position of `to`
  Eigen::Vector3d vector;  ///< Å
};

/// For each atom, all its bonds shorter than `cutoff_A`, however thin or skewed the cell is.
/// Throws Failure("collapsed") for a cell that no solid has: flat, crushed or not finite.
std::vector<std::vector<Bond>> find_bonds(const Structure& structure, double cutoff_A);

}  // namespace hteflow::crystal
