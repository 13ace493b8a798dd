#pragma once

#include <functional>
#include <vector>

#include "hteflow/crystal/symmetry.hpp"
#include "hteflow/elastic/fit.hpp"

/// A tensor from six strains. Each pairs a stretch along one axis, of either sign, with the shear
/// across that axis. The difference of a pair is then a stretch both ways, and its sum a shear one
/// way, which in a cubic or hexagonal crystal has no error of first order.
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

/// The rms by which the stresses of the six strains, each of size `strain`, depart from those of
/// any anharmonicity of the `system`, as an elastic constant. The noise of the engine counts too.
double one_sided_scatter_GPa(const crystal::Frame& reference,
                             const std::vector<crystal::Frame>& strained, double strain,
                             crystal::System system);

/// By how much `fit_one_sided` is wrong.
struct OneSidedError {
  /// The third-order constant C144, which even a cubic crystal has, adds these to C14, C25 and C36.
  Eigen::Array3d bias_GPa = Eigen::Array3d::Zero();
  double largest_GPa = 0;  ///< of any element, once the bias is removed
};

/// On a model that gives the frame for any deformation.
OneSidedError one_sided_error(const std::function<crystal::Frame(const Eigen::Matrix3d&)>& deformed,
                              double strain, crystal::System system);

inline void remove_bias(Tensor& tensor, const Eigen::Array3d& bias_GPa) {
  tensor.diagonal<3>().array() -= bias_GPa;
  tensor.diagonal<-3>().array() -= bias_GPa;
}

}  // namespace hteflow::elastic
