#pragma once

#include <Eigen/Core>

#include <optional>

#include "hteflow/chem/moduli.hpp"
#include "hteflow/crystal/symmetry.hpp"

namespace hteflow::elastic {

/// Stiffness in GPa, in Voigt order, acting on engineering strain.
using Tensor = Eigen::Matrix<double, 6, 6>;

using chem::Moduli;
using chem::moduli;

/// Born's criterion: every eigenvalue of the symmetrised tensor is positive.
bool is_stable(const Tensor& tensor);
/// Of the symmetrised tensor; nothing if it is unstable.
std::optional<Moduli> moduli(const Tensor& tensor);

/// The tensor in the axes that are the rows of `rotation`.
Tensor rotated(const Tensor& tensor, const Eigen::Matrix3d& rotation);

Tensor cubic_tensor(const chem::CubicConstants& constants);
/// The nearest cubic tensor whose cube edges are x, y and z.
chem::CubicConstants cubic_projection(const Tensor& tensor);
/// The nearest tensor with the symmetry of `axes`, in those axes.
Tensor projection(const Tensor& tensor, const crystal::Axes& axes);
/// The norm of what `projection` removes, relative to that of the tensor.
double distance_from_projection(const Tensor& tensor, const crystal::Axes& axes);

}  // namespace hteflow::elastic
