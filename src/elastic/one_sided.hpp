#pragma once

#include <functional>
#include <vector>

#include "hteflow/elastic/fit.hpp"

/// A tensor from six strains. Each pairs a stretch along one axis, of either sign, with the shear
/// across that axis. The difference of a pair is then a stretch both ways, and its sum a shear one
/// way, which in a cubic crystal has no error of first order.
namespace hteflow::elastic {

/// For 0 to 5: xx + yz, -xx + yz, yy + xz, and so on.
inline crystal::Voigt mixed_strain(int direction) {
  const int axis = direction / 2;
  return (direction % 2 == 0 ? 1 : -1) * crystal::Voigt::Unit(axis) +
         crystal::Voigt::Unit(axis + 3);
}

/// From the six mixed strains. The asymmetry is that of the blocks of stretches and of shears: it
/// is a sample of what the anharmonicity of a cell that is not cubic adds to the constants.
Fit fit_one_sided(const crystal::Frame& reference, const std::vector<crystal::Frame>& strained);

/// The third-order constant C144, which even a cubic crystal has, adds the same to C14, C25 and
/// C36 of that fit. This finds how much on a model that gives the frame for any deformation.
double one_sided_bias_GPa(const std::function<crystal::Frame(const Eigen::Matrix3d&)>& deformed,
                          double strain);

}  // namespace hteflow::elastic
