#pragma once

#include <Eigen/Geometry>

#include "hteflow/base/random.hpp"
#include "hteflow/crystal/sqs.hpp"

namespace hteflow::test {

inline crystal::Structure ideal_cell(const char* formula, int atoms, double volume_A3_per_atom,
                                     crystal::Lattice lattice = crystal::Lattice::bcc) {
  const auto alloy = chem::Composition::parse(formula);
  return crystal::decorate(crystal::search_sqs(crystal::ratios_of(alloy), atoms, 1, lattice), alloy,
                           volume_A3_per_atom);
}

inline crystal::Structure b2_cell(const char* corner, const char* centre, double a_A) {
  return {a_A * Eigen::Matrix3d::Identity(),
          {corner, centre},
          a_A * crystal::Vectors{{0, 0, 0}, {0.5, 0.5, 0.5}}};
}

inline crystal::Structure rattled(crystal::Structure structure, double width_A, Random& random) {
  for (double& x : structure.positions.reshaped()) x += width_A * random.normal();
  return structure;
}

inline Eigen::Matrix3d random_rotation(Random& random) {
  const Eigen::Vector4d draw{random.normal(), random.normal(), random.normal(), random.normal()};
  return Eigen::Quaterniond(draw.normalized()).toRotationMatrix();
}

}  // namespace hteflow::test
