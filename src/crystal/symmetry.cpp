#include "hteflow/crystal/symmetry.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "axis_maps.hpp"
#include "hteflow/crystal/neighbors.hpp"

namespace hteflow::crystal {
namespace {

using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

/// The shear stiffness that springs along the shortest bonds would give, with a trace of 1. Its
/// five eigenvalues fall into groups of 2 + 3 for a cubic lattice and 1 + 2 + 2 for a hexagonal
/// one.
Eigen::MatrixXd bond_stiffness(const Structure& structure) {
  const double spacing = std::cbrt(structure.volume() / structure.size());
  const auto basis = shear_basis();
  Eigen::Matrix<double, 5, 5> sum = Eigen::Matrix<double, 5, 5>::Zero();
  for (const std::vector<Bond>& bonds : find_bonds(structure, 1.45 * spacing)) {
    for (const Bond& bond : bonds) {
      Eigen::Matrix<double, 5, 1> along;
      for (int k = 0; k < 5; ++k) along[k] = bond.vector.dot(basis[k] * bond.vector);
      sum += along * along.transpose() / std::pow(bond.vector.squaredNorm(), 8);
    }
  }
  return sum / sum.trace();
}

Eigen::Matrix3d as_shear(const Eigen::VectorXd& weights) {
  const auto basis = shear_basis();
  Eigen::Matrix3d tensor = Eigen::Matrix3d::Zero();
  for (int k = 0; k < 5; ++k) tensor += weights[k] * basis[k];
  return tensor;
}

/// The two shears that belong together stretch along the cube edges. Their mix without determinant
/// has three distinct principal values, and so names all three edges.
Eigen::Matrix3d cube_edges(const Eigen::Matrix3d& first, const Eigen::Matrix3d& second) {
  const double angle = std::atan2(first.determinant(), second.determinant()) / 3;
  const Eigen::Matrix3d mix = std::cos(angle) * first + std::sin(angle) * second;
  const Eigen::Matrix3d edges = Solver(Eigen::MatrixXd(mix)).eigenvectors().transpose();
  return std::ranges::max(axis_maps(), {},
                          [&](const Eigen::Matrix3d& map) { return (map * edges).trace(); }) *
         edges;
}

/// The single shear stretches along c, its principal axis of the largest size.
Eigen::Matrix3d hexagonal_axes(const Eigen::Matrix3d& shear) {
  Eigen::Vector3d c = Solver(Eigen::MatrixXd(shear * shear)).eigenvectors().col(2);
  if (c.z() < 0) c = -c;
  const Eigen::Vector3d x =
      Eigen::Vector3d::UnitX() - c.x() / (1 + c.z()) * (c + Eigen::Vector3d::UnitZ());
  Eigen::Matrix3d axes;
  axes << x.transpose(), c.cross(x).transpose(), c.transpose();
  return axes;
}

Axes find_axes(const Structure& structure) {
  const Eigen::MatrixXd stiffness = bond_stiffness(structure);
  if (!stiffness.allFinite()) return {};
  const Solver solver(stiffness);
  const Eigen::Vector4d gaps = solver.eigenvalues().tail(4) - solver.eigenvalues().head(4);
  const auto shear = [&](int k) { return as_shear(solver.eigenvectors().col(k)); };
  constexpr double kClearGap = 0.02;
  for (const int split : {1, 2}) {
    if (gaps[split] < std::max(kClearGap, 0.6 * gaps.sum())) continue;
    const int pair = split == 1 ? 0 : 3;
    // Shears along common axes commute; the pairs of a hexagonal lattice do not.
    const Eigen::Matrix3d product = shear(pair) * shear(pair + 1);
    if ((product - product.transpose()).norm() < 0.2)
      return {System::cubic, cube_edges(shear(pair), shear(pair + 1))};
  }
  for (const int single : {0, 2, 4}) {
    const double within_pairs = gaps[single == 0 ? 1 : 0] + gaps[single == 4 ? 2 : 3];
    const bool uniaxial = std::abs(shear(single).determinant()) > 0.13;  // 0.136 at most
    if (uniaxial && gaps.sum() > kClearGap && within_pairs < 0.25 * gaps.sum())
      return {System::hexagonal, hexagonal_axes(shear(single))};
  }
  return {};
}

/// The mean number of neighbours, to a distance that gives 14 in BCC and 12 in FCC and HCP. The
/// A15, Laves, sigma and chi phases have 13.1 to 13.5.
bool has_coordination(const Structure& structure, int neighbours) {
  const double spacing = std::cbrt(structure.volume() / structure.size());
  double count = 0;
  for (const std::vector<Bond>& bonds : find_bonds(structure, 1.45 * spacing))
    count += bonds.size();
  return std::abs(count / structure.size() - neighbours) < 0.4;
}

/// Where each atom lands when fractional coordinates `moved` replace its own; nothing if one
/// lands on no atom of its element.
std::optional<std::vector<int>> match_atoms(const Structure& structure, const Vectors& fractional,
                                            const Vectors& moved, const Eigen::RowVector3d& shift,
                                            double tolerance_A) {
  std::vector<int> image_of;
  for (int i = 0; i < structure.size(); ++i) {
    const auto lands_on = [&](int j) {
      const Eigen::RowVector3d offset = moved.row(i) + shift - fractional.row(j);
      return ((offset - offset.array().rint().matrix()) * structure.cell).norm() < tolerance_A &&
             structure.symbols[i] == structure.symbols[j];
    };
    int j = 0;
    while (j < structure.size() && !lands_on(j)) ++j;
    if (j == structure.size()) return std::nullopt;
    image_of.push_back(j);
  }
  return image_of;
}

/// Tests maps r -> R r + t against the atoms of one crystal.
class SiteMatcher {
 public:
  SiteMatcher(const Structure& structure, double tolerance_A)
      : structure_(&structure), fractional_(structure.fractional()), tolerance_A_(tolerance_A) {}

  /// True if the map that turns by `rotation` and takes atom `from` onto `to` is a symmetry.
  bool maps(const Eigen::Matrix3d& rotation, int from, int to) const {
    const Eigen::Matrix3d& cell = structure_->cell;
    const Eigen::Matrix3d turn = cell * rotation.transpose() * cell.inverse();
    const Vectors moved = fractional_.lazyProduct(turn);
    return structure_->symbols[from] == structure_->symbols[to] &&
           match_atoms(*structure_, fractional_, moved, fractional_.row(to) - moved.row(from),
                       tolerance_A_);
  }

 private:
  const Structure* structure_;
  Vectors fractional_;
  double tolerance_A_;
};

/// The short translations of the crystal, shortest first. A supercell has more than its own.
std::vector<Eigen::Vector3d> translations(const Structure& structure, const SiteMatcher& matcher) {
  constexpr int kReach = 2;
  constexpr int kSide = 2 * kReach + 1;
  const Vectors fractional = structure.fractional();
  std::vector<Eigen::Vector3d> found;
  for (int atom = 0; atom < structure.size(); ++atom) {
    if (!matcher.maps(Eigen::Matrix3d::Identity(), 0, atom)) continue;
    Eigen::RowVector3d shift = fractional.row(atom) - fractional.row(0);
    shift -= shift.array().rint().matrix();
    for (int image = 0; image < kSide * kSide * kSide; ++image) {
      const Eigen::RowVector3i steps(image % kSide, image / kSide % kSide, image / (kSide * kSide));
      const Eigen::RowVector3d whole = (steps.array() - kReach).cast<double>();
      if (atom != 0 || !whole.isZero()) found.emplace_back((shift + whole) * structure.cell);
    }
  }
  std::ranges::stable_sort(found, {}, [](const Eigen::Vector3d& t) { return t.squaredNorm(); });
  return found;
}

/// The rotations of a lattice. Each takes its three shortest independent vectors, the columns of B,
/// onto three of the same lengths and angles, B', so that R = B' B^-1.
Rotations lattice_rotations(const std::vector<Eigen::Vector3d>& vectors, double tolerance_A) {
  constexpr double kIndependent = 0.05;
  Eigen::Matrix3d basis = Eigen::Matrix3d::Zero();
  std::array<std::vector<Eigen::Vector3d>, 3> images;
  for (int k = 0; k < 3; ++k) {
    const Eigen::Vector3d first = basis.col(0).normalized();
    const Eigen::Vector3d normal = first.cross(basis.col(1)).normalized();
    const auto next = std::ranges::find_if(vectors, [&](const Eigen::Vector3d& t) {
      const double outside = k == 1 ? first.cross(t).norm() : std::abs(normal.dot(t));
      return k == 0 || outside > kIndependent * t.norm();
    });
    if (next == vectors.end()) return {Eigen::Matrix3d::Identity()};
    basis.col(k) = *next;
    for (const Eigen::Vector3d& t : vectors)
      if (std::abs(t.norm() - next->norm()) < tolerance_A) images.at(k).push_back(t);
  }
  const Eigen::Matrix3d metric = basis.transpose() * basis;
  const double slack = 2 * tolerance_A * basis.col(2).norm();
  Rotations rotations;
  for (const Eigen::Vector3d& a : images[0]) {
    for (const Eigen::Vector3d& b : images[1]) {
      for (const Eigen::Vector3d& c : images[2]) {
        Eigen::Matrix3d image;
        image << a, b, c;
        if (!(image.transpose() * image - metric).isZero(slack)) continue;
        // One Newton step, R (3 - R'R) / 2, removes what the tolerance let through.
        const Eigen::Matrix3d r = image * basis.inverse();
        rotations.emplace_back(r * (3 * Eigen::Matrix3d::Identity() - r.transpose() * r) / 2);
      }
    }
  }
  return rotations;
}

}  // namespace

Rotations point_group(const Structure& structure, double tolerance_A) {
  if (structure.size() > kMaxSymmetryAtoms) return {Eigen::Matrix3d::Identity()};
  const SiteMatcher matcher(structure, tolerance_A);
  Rotations group = lattice_rotations(translations(structure, matcher), tolerance_A);
  std::erase_if(group, [&](const Eigen::Matrix3d& rotation) {
    for (int atom = 0; atom < structure.size(); ++atom)
      if (matcher.maps(rotation, 0, atom)) return false;
    return true;
  });
  return group;
}

Rotations rotations_of(const Axes& axes) {
  Rotations group{Eigen::Matrix3d::Identity()};
  if (axes.system == System::cubic) group = axis_maps();
  for (int step = 1; step < 6 && axes.system == System::hexagonal; ++step)
    group.emplace_back(Eigen::AngleAxisd(step * std::numbers::pi / 3, Eigen::Vector3d::UnitZ()));
  for (Eigen::Matrix3d& rotation : group)
    rotation = axes.rotation.transpose() * rotation * axes.rotation;
  return group;
}

bool is_bcc(const Structure& structure) {
  return find_axes(structure).system == System::cubic && has_coordination(structure, 14);
}

bool stands_for_parent(const Structure& structure) {
  constexpr double kToleranceA = 0.03;
  constexpr int kSmallestSolution = 8;
  constexpr std::size_t kOperationsByChance = 4;
  const Axes axes = find_axes(structure);
  if (axes.system == System::other || structure.size() > kMaxSymmetryAtoms) return false;
  const Rotations group = point_group(structure, kToleranceA);
  // A tensor of even rank does not tell a rotation from that rotation with an inversion.
  const auto has_axis = [&](const Eigen::Vector3d& direction, int order) {
    const Eigen::Matrix3d turn(Eigen::AngleAxisd(
        2 * std::numbers::pi / order, axes.rotation.transpose() * direction.normalized()));
    return std::ranges::any_of(group, [&](const Eigen::Matrix3d& r) {
      return (r * r.determinant() - turn).norm() < 0.05;
    });
  };
  if (axes.system == System::cubic ? has_axis({1, 1, 1}, 3) && has_axis({1, 1, -1}, 3)
                                   : has_axis({0, 0, 1}, 6))
    return true;
  const bool mixed = std::ranges::count(structure.symbols, structure.symbols[0]) < structure.size();
  return mixed && structure.size() >= kSmallestSolution && group.size() <= kOperationsByChance &&
         (has_coordination(structure, 14) || has_coordination(structure, 12));
}

bool has_only_inversion_sites(const Structure& structure, double tolerance_A) {
  if (structure.size() > kMaxSymmetryAtoms) return false;
  const SiteMatcher matcher(structure, tolerance_A);
  for (int atom = 0; atom < structure.size(); ++atom)
    if (!matcher.maps(-Eigen::Matrix3d::Identity(), atom, atom)) return false;
  return true;
}

Axes parent_axes(const Structure& structure) {
  Axes axes = find_axes(structure);
  if (axes.rotation.isIdentity(1e-9)) axes.rotation.setIdentity();
  return axes;
}

std::vector<Operation> axis_symmetries(const Structure& structure, double tolerance_A) {
  const Vectors fractional = structure.fractional();
  std::vector<Operation> operations;
  for (const Eigen::Matrix3d& rotation : axis_maps()) {
    const Eigen::Matrix3d turned = structure.cell * rotation.transpose();
    const Eigen::Matrix3d whole = (turned * structure.cell.inverse()).array().round();
    if ((whole * structure.cell - turned).norm() > tolerance_A) continue;
    const Vectors moved = fractional.lazyProduct(whole);
    for (int j = 0; j < structure.size(); ++j) {
      if (structure.symbols[j] != structure.symbols[0]) continue;
      const Eigen::RowVector3d shift = fractional.row(j) - moved.row(0);
      if (auto image_of = match_atoms(structure, fractional, moved, shift, tolerance_A)) {
        operations.push_back({rotation, std::move(*image_of)});
        break;
      }
    }
  }
  return operations;
}

}  // namespace hteflow::crystal
