#pragma once

#include <Eigen/Core>

#include <string>
#include <vector>

#include "hteflow/base/json.hpp"

namespace hteflow::crystal {

/// One row per atom.
using Vectors = Eigen::Matrix<double, Eigen::Dynamic, 3, Eigen::RowMajor>;
/// Voigt order xx yy zz yz xz xy. Stress is in GPa with tension positive; shear strain is
/// engineering strain, twice the tensor element.
using Voigt = Eigen::Matrix<double, 6, 1>;

/// A periodic cell. The rows of `cell` are its vectors; positions are Cartesian. Both are in Å.
struct Structure {
  Eigen::Matrix3d cell = Eigen::Matrix3d::Identity();
  std::vector<std::string> symbols;
  Vectors positions;

  int size() const { return static_cast<int>(symbols.size()); }
  double volume() const;
  Vectors fractional() const;
  /// The cell and its atoms after the map r -> F r.
  Structure deformed(const Eigen::Matrix3d& f) const;
};

/// A cell with what an engine computed for it.
struct Frame {
  Structure structure;
  double energy_eV = 0;
  Vectors forces;  ///< eV/Å
  Voigt stress = Voigt::Zero();
};

void to_json(Json& json, const Structure& structure);
void from_json(const Json& json, Structure& structure);
void to_json(Json& json, const Frame& frame);
void from_json(const Json& json, Frame& frame);

}  // namespace hteflow::crystal
