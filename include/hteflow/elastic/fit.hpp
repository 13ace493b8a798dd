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

/// For a tensor that was found elsewhere, and so has no residual.
Fit symmetrised(const Tensor& raw);

enum class Assume { nothing, cubic };

/// Measures of finite strain, each with its own stress. They agree as the strain goes to zero.
enum class Strains {
  green,        ///< with the second Piola-Kirchhoff stress, as published strain sets are analysed
  logarithmic,  ///< with the Kirchhoff stress, which stays nearer to a straight line in metals
};

/// Least squares of the stress, less the reference's, on the strain.
/// The strains are read from the cells and may be of any pattern, one-sided or rotated.
/// `Assume::cubic` fits three constants along the cube edges of the reference's parent lattice.
/// Throws InputError if the strains do not fix every constant, or a cell is not a strained copy of
/// the reference.
Fit fit_strains(const crystal::Frame& reference, const std::vector<crystal::Frame>& strained,
                Assume assume = Assume::nothing, Strains strains = Strains::green);

/// The deformation without rotation that has this logarithmic strain.
Eigen::Matrix3d stretch(const crystal::Voigt& strain);

}  // namespace hteflow::elastic
