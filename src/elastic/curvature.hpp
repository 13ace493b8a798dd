#pragma once

#include <Eigen/Core>

#include "hteflow/elastic/relaxer.hpp"

namespace hteflow::elastic {

/// The second derivatives of an expensive engine's energy near one cell: those of a cheap
/// potential, corrected by what pairs of the engine's own points show.
///
/// Its vectors hold the moves of the atoms and then six strains, scaled to be about as stiff.
class Curvature {
 public:
  struct Step {
    crystal::Structure structure;  ///< the predicted minimum, or as far towards it as is safe
    double gain_eV = 0;
    double largest_move_A = 0;
  };

  /// `cheap` is immediate, and outlives this.
  Curvature(const crystal::Structure& anchor, Relaxer& cheap);

  /// Takes in two points of the expensive engine, unless they are far from the anchor.
  void learn(const crystal::Frame& from, const crystal::Frame& to);
  /// Newton's step from a point of the expensive engine.
  Step step(const crystal::Frame& from, Freedom free) const;
  /// How the cheap potential moves the ions when the anchor is deformed by `f`.
  crystal::Vectors response(const Eigen::Matrix3d& f) const;
  /// What the cheap potential then gives.
  crystal::Frame cheap_frame(const Eigen::Matrix3d& f) const;

 private:
  Eigen::Index ions() const { return anchor_.positions.size(); }
  double strain_scale_A() const;
  Eigen::VectorXd gradient(const crystal::Frame& frame) const;
  Eigen::VectorXd cheap_gradient(const crystal::Structure& structure) const;
  Eigen::VectorXd between(const crystal::Structure& from, const crystal::Structure& to) const;
  crystal::Structure moved(crystal::Structure structure, const Eigen::VectorXd& move) const;

  crystal::Structure anchor_;
  Relaxer* cheap_;
  Eigen::MatrixXd cheap_hessian_;
  Eigen::MatrixXd stiffened_;  ///< the same with no mode softer than a floor
  Eigen::MatrixXd learned_;
};

}  // namespace hteflow::elastic
