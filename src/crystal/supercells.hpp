#pragma once

#include <Eigen/Core>

#include <vector>

#include "hteflow/crystal/sqs.hpp"

namespace hteflow::crystal {

/// The primitive cell of a lattice at 1 Å^3 a site.
Structure primitive_cell(Lattice lattice);

/// One way to repeat a primitive cell.
struct Shape {
  Eigen::Vector3i repeats;  ///< the box of primitive cells that holds each site once
  Eigen::Matrix3d cell;     ///< the shortest vectors, right-handed
  double closeness = 0;     ///< of the periodic images: an inverse length, least for a compact cell
};

/// Up to `limit` distinct shapes that hold `cells` primitive cells, the most compact first.
std::vector<Shape> compact_shapes(const Structure& primitive, int cells, int limit);

Structure fill_shape(const Structure& primitive, const Shape& shape);

}  // namespace hteflow::crystal
