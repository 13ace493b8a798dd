#pragma once

#include <vector>

#include "hteflow/crystal/structure.hpp"
#include "hteflow/elastic/moduli.hpp"

namespace hteflow::elastic {

struct Fit {
  Tensor tensor = Tensor::Zero();  ///< symmetrised, in the Cartesian axes of the reference
  double residual_GPa = 0;         ///< rms misfit of the stresses
  double asymmetry_GPa = 0;        ///< the largest |Cij - Cji| before symmetrising
};

enum class Assume { nothing, cubic };

/// Least squares of the second Piola-Kirchhoff stress, less the reference's, on the Green strain.
/// The strains are read from the cells and may be of any pattern, one-sided or rotated.
/// `Assume::cubic` fits three constants along the cube edges of the reference's parent lattice.
/// Throws InputError if the strains do not fix every constant, or a cell is not a strained copy of
/// the reference.
Fit fit_strains(const crystal::Frame& reference, const std::vector<crystal::Frame>& strained,
                Assume assume = Assume::nothing);

/// The deformation without rotation that has this Green strain.
Eigen::Matrix3d stretch(const crystal::Voigt& strain);

}  // namespace hteflow::elastic
