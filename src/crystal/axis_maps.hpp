#pragma once

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <vector>

namespace hteflow::crystal {

/// The 48 matrices that swap or reverse x, y and z, the identity first.
inline std::vector<Eigen::Matrix3d> axis_maps() {
  std::vector<Eigen::Matrix3d> maps;
  std::array order{0, 1, 2};
  do {
    for (int signs = 0; signs < 8; ++signs) {
      Eigen::Matrix3d& map = maps.emplace_back(Eigen::Matrix3d::Zero());
      for (int row = 0; row < 3; ++row) map(row, order[row]) = 1 - 2 * ((signs >> row) & 1);
    }
  } while (std::ranges::next_permutation(order).found);
  return maps;
}

}  // namespace hteflow::crystal
