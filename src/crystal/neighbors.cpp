#include "hteflow/crystal/neighbors.hpp"

#include <Eigen/LU>

#include "hteflow/base/error.hpp"

namespace hteflow::crystal {
namespace {

/// Far above any solid: the densest metal has about 130 atoms within 7 Å.
constexpr double kMaxImagesPerAtom = 3e4;

/// Rounds down without the library call that baseline x86-64 makes for std::floor.
Eigen::Array3i floor_of(const Eigen::Array3d& x) {
  const Eigen::Array3i whole = x.cast<int>();
  return whole - (x < whole.cast<double>()).cast<int>();
}

}  // namespace

std::vector<std::vector<Bond>> find_bonds(const Structure& structure, double cutoff_A) {
  const Eigen::Matrix3d to_cartesian = structure.cell.transpose();
  const Eigen::Array3d reach = cutoff_A * to_cartesian.inverse().rowwise().norm();
  const Vectors fractional = structure.fractional();
  if (!fractional.allFinite() || !reach.allFinite() ||
      (2 * reach).prod() * structure.size() > kMaxImagesPerAtom)
    throw Failure("collapsed", "the cell of {} atoms has collapsed to {:.3g} A^3", structure.size(),
                  structure.volume());

  std::vector<std::vector<Bond>> bonds(structure.size());
  const auto add_if_short = [&](int i, int j, const Eigen::Vector3d& offset,
                                const Eigen::Vector3i& image) {
    const Eigen::Vector3d vector = to_cartesian * (offset + image.cast<double>());
    if (vector.squaredNorm() >= cutoff_A * cutoff_A || (i == j && image.isZero())) return;
    bonds[i].push_back({j, image, vector});
    if (i != j) bonds[j].push_back({i, -image, -vector});
  };
  for (int i = 0; i < structure.size(); ++i) {
    for (int j = i; j < structure.size(); ++j) {
      const Eigen::Vector3d offset = fractional.row(j) - fractional.row(i);
      const Eigen::Array3i low = -floor_of(reach + offset.array());
      const Eigen::Array3i high = floor_of(reach - offset.array());
      for (int a = low[0]; a <= high[0]; ++a)
        for (int b = low[1]; b <= high[1]; ++b)
          for (int c = low[2]; c <= high[2]; ++c) add_if_short(i, j, offset, {a, b, c});
    }
  }
  return bonds;
}

}  // namespace hteflow::crystal
