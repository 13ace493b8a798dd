#include "springs.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hteflow/base/dispatch.hpp"
#include "hteflow/crystal/neighbors.hpp"

namespace hteflow::atomistic {
namespace {

/// A bond of the typical shortest length, in eV/Å^2, and how fast longer ones soften.
constexpr double kSpring = 2.0;
constexpr double kSoftening = 3;
/// Resistance to bending and to drifting, as shares of a spring, which keep the matrix definite.
constexpr double kAcross = 0.02;
constexpr double kAnchor = 0.02;
/// In mean spacings of the atoms.
constexpr double kReach = 1.7;

using Floats = Pack<float>;

float dot_of_first(int count, const Floats* a, const Floats* b) {
  Floats sum{};
  const int whole = count / Floats::kLanes;
  for (int n = 0; n < whole; ++n) sum += a[n] * b[n];
  float total = sum.sum();
  for (int n = whole * Floats::kLanes; n < count; ++n) total += numbers(a)[n] * numbers(b)[n];
  return total;
}

/// Solves L x = b in place for the first `count` rows of the factor.
void substitute(const Floats* factor, int stride, const float* inverse_diagonal, int count,
                Floats* b) {
  for (int n = 0; n < count; ++n)
    numbers(b)[n] = (numbers(b)[n] - dot_of_first(n, factor + n * stride, b)) * inverse_diagonal[n];
}

HTEFLOW_DISPATCH void factorize(Floats* matrix, int size, int stride, float* inverse_diagonal) {
  for (int column = 0; column < size; ++column) {
    Floats* pivot = matrix + column * stride;
    const float inverse = 1 / std::sqrt(std::exchange(numbers(pivot)[column], 0) -
                                        dot_of_first(column, pivot, pivot));
    inverse_diagonal[column] = inverse;
    // The pivot's row is zero from its diagonal on, so whole packs can be multiplied.
    const int packs = (column + Floats::kLanes - 1) / Floats::kLanes;
    for (int n = column + 1; n < size; ++n) {
      Floats* row = matrix + n * stride;
      Floats sum{};
      for (int k = 0; k < packs; ++k) sum += row[k] * pivot[k];
      numbers(row)[column] = (numbers(row)[column] - sum.sum()) * inverse;
    }
  }
}

HTEFLOW_DISPATCH void solve_factored(const Floats* factor, int size, int stride,
                                     const float* inverse_diagonal, Floats* b) {
  substitute(factor, stride, inverse_diagonal, size, b);
  for (int n = size - 1; n >= 0; --n) {
    const float x = numbers(b)[n] *= inverse_diagonal[n];
    for (int k = 0; k * Floats::kLanes < n; ++k) b[k] -= x * factor[n * stride + k];
  }
}

}  // namespace

Springs::Springs(const crystal::Structure& structure)
    : size_(3 * structure.size()),
      stride_(size_ / Floats::kLanes + 1),
      factor_(size_ * stride_),
      inverse_diagonal_(size_) {
  const double reach_A = kReach * std::cbrt(structure.volume() / structure.size());
  const auto all = crystal::find_bonds(structure, reach_A);
  double typical_A = 0;
  for (const auto& bonds : all) {
    double shortest_A = reach_A;
    for (const crystal::Bond& bond : bonds) shortest_A = std::min(shortest_A, bond.vector.norm());
    typical_A += shortest_A / structure.size();
  }
  const Eigen::Matrix3d identity = Eigen::Matrix3d::Identity();
  for (int i = 0; i < structure.size(); ++i) {
    add_block(i, i, kSpring * kAnchor * identity);
    for (const crystal::Bond& bond : all[i]) {
      const double r = bond.vector.norm();
      // It ends at zero, so that rounding cannot treat two equal bonds differently.
      const double fade = std::min(1.0, 10 * (1 - r / reach_A));
      const double spring = kSpring * fade * std::exp(kSoftening * (1 - r / typical_A));
      const Eigen::Matrix3d along = bond.vector * bond.vector.transpose() / (r * r);
      const Eigen::Matrix3d block = spring * (along + kAcross * identity);
      add_block(i, i, block);
      add_block(i, bond.to, -block);
      const crystal::Voigt lengthening = crystal::to_voigt(along) * r;
      by_strain_ += spring / 2 * lengthening * lengthening.transpose();
    }
  }
  factorize(factor_.data(), size_, stride_, inverse_diagonal_.data());
}

void Springs::add_block(int i, int j, const Eigen::Matrix3d& block) {
  for (int a = 0; a < 3; ++a)
    for (int b = 0; b < 3 && 3 * j + b <= 3 * i + a; ++b)
      row(3 * i + a)[3 * j + b] += static_cast<float>(block(a, b));
}

void Springs::solve(Eigen::Ref<Eigen::VectorXd> vector) const {
  std::vector<Floats> packs(stride_);
  Eigen::Map<Eigen::VectorXf> single(numbers(packs.data()), size_);
  single = vector.cast<float>();
  solve_factored(factor_.data(), size_, stride_, inverse_diagonal_.data(), packs.data());
  vector = single.cast<double>();
}

double Springs::stiffness(const Eigen::Matrix3d& strain) const {
  const crystal::Voigt engineering = crystal::engineering(strain);
  // Central springs alone leave some lattices without resistance to one shear.
  return engineering.dot(by_strain_ * engineering) +
         kAcross * (1 + by_strain_.trace()) * strain.squaredNorm();
}

}  // namespace hteflow::atomistic
