#include "one_sided.hpp"

#include <Eigen/LU>

#include <cmath>

namespace hteflow::elastic {

/// Take the pair of axis i, with the shear I = i + 3. Half its difference and half its sum give
/// the columns i and I of a raw tensor R. With the third-order constants C_abc and the strain e,
///
///   R_ai = C_ai + e C_aiI,        R_aI = C_aI + e (C_aii + C_aII) / 2.
///
/// In a cubic crystal the blocks of stretches and of shears are then symmetric, and the block
/// D_ji = R_jI - R_Ij has one value on its diagonal and one off it. That makes 3 + 3 + 2 + 5
/// conditions. What breaks them is of the kind that shifts the diagonal of R unseen, such as C_114.
/// In a hexagonal crystal the first six hold.
double one_sided_scatter_GPa(const crystal::Frame& reference,
                             const std::vector<crystal::Frame>& strained, double strain,
                             crystal::System system) {
  Tensor strains;
  Tensor stresses;  // Kirchhoff's, as in the fit
  for (int direction = 0; direction < 6; ++direction) {
    const crystal::Frame& frame = strained.at(direction);
    strains.col(direction) = strain * mixed_strain(direction);
    stresses.col(direction) =
        frame.stress * frame.structure.volume() / reference.structure.volume() - reference.stress;
  }
  const Tensor raw = stresses * strains.inverse();
  const Tensor skew = raw - raw.transpose();

  Eigen::Matrix3d d = skew.topRightCorner<3, 3>();
  const Eigen::Vector3d diagonal = d.diagonal().array() - d.trace() / 3;
  d.array() -= (d.sum() - d.trace()) / 6;
  d.diagonal() = diagonal;
  const double asymmetry =
      skew.topLeftCorner<3, 3>().squaredNorm() + skew.bottomRightCorner<3, 3>().squaredNorm();
  return std::sqrt(system == crystal::System::cubic ? (asymmetry / 2 + d.squaredNorm()) / 13
                                                    : asymmetry / 2 / 6);
}

/// The errors are odd in the strain, so they are half the difference between the fit of the six
/// strains and that of their opposites.
OneSidedError one_sided_error(const std::function<crystal::Frame(const Eigen::Matrix3d&)>& deformed,
                              double strain, crystal::System system) {
  const crystal::Frame reference = deformed(Eigen::Matrix3d::Identity());
  const auto fitted = [&](double size) {
    std::vector<crystal::Frame> strained;
    strained.reserve(6);
    for (int direction = 0; direction < 6; ++direction)
      strained.push_back(deformed(stretch(size * mixed_strain(direction))));
    return fit_one_sided(reference, strained).tensor;
  };
  Tensor error = (fitted(strain) - fitted(-strain)) / 2;
  Eigen::Array3d biases = error.diagonal<3>();
  // In a cubic crystal they are equal, so what they differ by counts as an error.
  if (system == crystal::System::cubic)
    biases.setConstant(biases.sum() - biases.maxCoeff() - biases.minCoeff());
  remove_bias(error, biases);
  return {biases, error.cwiseAbs().maxCoeff()};
}

}  // namespace hteflow::elastic
