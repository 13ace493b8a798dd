#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "hteflow/elastic/protocol.hpp"

namespace hteflow::elastic {

/// No atom is moved further than this on the word of a Hessian.
constexpr double kLongestStepA = 0.15;

/// A cheap potential, expanded to second order about one cell of N atoms, the anchor.
///
/// A vector x = (u, L e) holds the 3N displacements u of the atoms and the six strains e, where the
/// length L = sqrt(N) Å makes both about equally stiff. The gradient of the energy is then
/// g = (-f, V sigma / L), for the forces f, the volume V and the stress sigma.
class HarmonicModel {
 public:
  /// Takes 6N + 13 evaluations of `cheap`, which is immediate and outlives this.
  HarmonicModel(crystal::Structure anchor, Relaxer& cheap);

  const crystal::Structure& anchor() const { return anchor_; }
  /// H = dg/dx.
  const Eigen::MatrixXd& hessian() const { return hessian_; }
  /// H with each eigenvalue raised to a floor, which makes it positive definite.
  const Eigen::MatrixXd& stiffened() const { return stiffened_; }

  /// 3N, and L.
  Eigen::Index ions() const { return anchor_.positions.size(); }
  double strain_scale_A() const;
  /// The u of a vector, with one row for each atom.
  Eigen::Map<const crystal::Vectors> by_atom(const Eigen::VectorXd& x) const;
  /// The x that leads from one cell to another, and the cell that an x leads to.
  Eigen::VectorXd between(const crystal::Structure& from, const crystal::Structure& to) const;
  crystal::Structure moved(crystal::Structure structure, const Eigen::VectorXd& x) const;
  /// g in a frame of any engine, and on the cheap potential.
  Eigen::VectorXd gradient(const crystal::Frame& frame) const;
  Eigen::VectorXd cheap_gradient(const crystal::Structure& structure) const;

  /// How the cheap potential moves the ions when the anchor is deformed by `f`.
  crystal::Vectors response(const Eigen::Matrix3d& f) const;
  /// What the cheap potential then gives.
  crystal::Frame cheap_frame(const Eigen::Matrix3d& f) const;

 private:
  crystal::Structure anchor_;
  Relaxer* cheap_;
  Eigen::VectorXd anchor_gradient_;
  Eigen::MatrixXd hessian_;
  Eigen::MatrixXd stiffened_;
  Eigen::LLT<Eigen::MatrixXd> ion_solver_;  ///< of the block of `stiffened_` that holds the atoms
};

}  // namespace hteflow::elastic
