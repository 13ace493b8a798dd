#include "hteflow/elastic/moduli.hpp"

#include <Eigen/Cholesky>

#include <cmath>
#include <numbers>

namespace hteflow::elastic {
namespace {

Tensor symmetric_part(const Tensor& tensor) { return (tensor + tensor.transpose()) / 2; }

/// The norm of the fourth-rank tensor, which no rotation changes.
double full_norm(const Tensor& tensor) {
  constexpr double kRoot2 = std::numbers::sqrt2;
  const crystal::Voigt weights{1, 1, 1, kRoot2, kRoot2, kRoot2};
  return (weights.asDiagonal() * tensor * weights.asDiagonal()).norm();
}

/// The mean over turns about z, for which five equal steps are exact at rank four.
Tensor hexagonal_projection(const Tensor& tensor) {
  Tensor sum = Tensor::Zero();
  for (int step = 0; step < 5; ++step) {
    const double c = std::cos(2 * std::numbers::pi * step / 5);
    const double s = std::sin(2 * std::numbers::pi * step / 5);
    sum += rotated(tensor, Eigen::Matrix3d{{c, s, 0}, {-s, c, 0}, {0, 0, 1}});
  }
  return sum / 5;
}

}  // namespace

bool is_stable(const Tensor& tensor) {
  const Tensor margin = symmetric_part(tensor) - chem::kSmallestStiffnessGpa * Tensor::Identity();
  return tensor.allFinite() && margin.llt().info() == Eigen::Success;
}

std::optional<Moduli> moduli(const Tensor& tensor) {
  if (!is_stable(tensor)) return std::nullopt;
  const auto [s11, s12, s44] =
      cubic_projection(symmetric_part(tensor).llt().solve(Tensor::Identity()));
  return chem::hill_means(cubic_projection(tensor), 1 / (3 * (s11 + 2 * s12)),
                          5 / (4 * (s11 - s12) + 3 * s44));
}

Tensor rotated(const Tensor& tensor, const Eigen::Matrix3d& rotation) {
  Tensor turns_stress;
  for (int k = 0; k < 6; ++k) {
    const Eigen::Matrix3d unit = crystal::from_voigt(crystal::Voigt::Unit(k));
    turns_stress.col(k) = crystal::to_voigt(rotation * unit * rotation.transpose());
  }
  return turns_stress * tensor * turns_stress.transpose();
}

Tensor cubic_tensor(const chem::CubicConstants& constants) {
  Tensor tensor = Tensor::Zero();
  tensor.topLeftCorner<3, 3>().setConstant(constants.c12_GPa);
  tensor.diagonal().head<3>().setConstant(constants.c11_GPa);
  tensor.diagonal().tail<3>().setConstant(constants.c44_GPa);
  return tensor;
}

chem::CubicConstants cubic_projection(const Tensor& tensor) {
  const double normal = tensor.diagonal().head<3>().sum();
  return {normal / 3, (tensor.topLeftCorner<3, 3>().sum() - normal) / 6,
          tensor.diagonal().tail<3>().mean()};
}

Tensor projection(const Tensor& tensor, const crystal::Axes& axes) {
  Tensor aligned = rotated(symmetric_part(tensor), axes.rotation);
  if (axes.system == crystal::System::cubic) return cubic_tensor(cubic_projection(aligned));
  if (axes.system == crystal::System::hexagonal) return hexagonal_projection(aligned);
  return aligned;
}

double distance_from_projection(const Tensor& tensor, const crystal::Axes& axes) {
  return full_norm(rotated(tensor, axes.rotation) - projection(tensor, axes)) / full_norm(tensor);
}

}  // namespace hteflow::elastic
