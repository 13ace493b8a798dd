#include "harmonic.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hteflow/base/units.hpp"
#include "hteflow/elastic/fit.hpp"
#include "principal.hpp"

namespace hteflow::elastic {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kProbeA = 0.005;
/// A potential knows least about its soft modes, and a step along one would be the longest.
constexpr double kSoftestEvA2 = 0.3;
constexpr int kResponseSteps = 12;
/// A potential in single precision gets no nearer.
constexpr double kConvergedResponseA = 1e-5;

}  // namespace

HarmonicModel::HarmonicModel(crystal::Structure anchor, Relaxer& cheap)
    : anchor_(std::move(anchor)), cheap_(&cheap), anchor_gradient_(cheap_gradient(anchor_)) {
  const Eigen::Index size = ions() + 6;
  MatrixXd slopes(size, size);
  // Central differences keep the symmetry of the cell, and with it the strains that can be skipped.
  for (Eigen::Index n = 0; n < size; ++n) {
    const VectorXd probe = kProbeA * VectorXd::Unit(size, n);
    slopes.col(n) = cheap_gradient(moved(anchor_, probe)) - cheap_gradient(moved(anchor_, -probe));
  }
  hessian_ = (slopes + slopes.transpose()) / (4 * kProbeA);

  // H = sum_k h_k v_k v_k^T becomes sum_k max(|h_k|, floor) v_k v_k^T.
  const Principal modes = principal(hessian_);
  stiffened_ = hessian_;
  for (Eigen::Index k = 0; k < size; ++k) {
    const double raise = std::max(std::abs(modes.values[k]), kSoftestEvA2) - modes.values[k];
    if (raise > 0)
      stiffened_ += modes.directions.col(k) * (raise * modes.directions.col(k).transpose());
  }
  ion_solver_.compute(stiffened_.topLeftCorner(ions(), ions()));
}

double HarmonicModel::strain_scale_A() const { return std::sqrt(anchor_.size()); }

Eigen::Map<const crystal::Vectors> HarmonicModel::by_atom(const VectorXd& x) const {
  return {x.data(), anchor_.size(), 3};
}

VectorXd HarmonicModel::between(const crystal::Structure& from,
                                const crystal::Structure& to) const {
  const crystal::Vectors moves = crystal::displacements(from, to);
  const Eigen::Matrix3d f = crystal::deformation(from, to);
  VectorXd x(ions() + 6);
  x.head(ions()) = Eigen::Map<const VectorXd>(moves.data(), ions());
  x.tail<6>() = strain_scale_A() * crystal::engineering(f - Eigen::Matrix3d::Identity());
  return x;
}

crystal::Structure HarmonicModel::moved(crystal::Structure structure, const VectorXd& x) const {
  structure.positions += by_atom(x);
  if (x.tail<6>().isZero(0)) return structure;
  return structure.deformed(stretch(x.tail<6>() / strain_scale_A()));
}

VectorXd HarmonicModel::gradient(const crystal::Frame& frame) const {
  // A net force is an artefact of a DFT program's grid.
  const crystal::Vectors forces = frame.forces.rowwise() - frame.forces.colwise().mean();
  VectorXd g(ions() + 6);
  g.head(ions()) = -Eigen::Map<const VectorXd>(forces.data(), ions());
  g.tail<6>() = frame.stress * frame.structure.volume() / (units::kGpaPerEvA3 * strain_scale_A());
  return g;
}

VectorXd HarmonicModel::cheap_gradient(const crystal::Structure& structure) const {
  return gradient(cheap_->relax({"probe", structure, Freedom::nothing})->frame);
}

/// The anchor is a minimum of the expensive engine, not of the potential, so the atoms go to where
/// the potential's forces are again those of the anchor. With the stiffened Hessian S, this solves
///
///   g(F anchor + u) - g(anchor) + (S - H) u = 0
///
/// for u by Newton's method, with S as the Jacobian.
crystal::Vectors HarmonicModel::response(const Eigen::Matrix3d& f) const {
  const crystal::Structure strained = anchor_.deformed(f);
  VectorXd x = VectorXd::Zero(ions() + 6);
  for (int n = 0; n < kResponseSteps; ++n) {
    const VectorXd residual =
        cheap_gradient(moved(strained, x)) - anchor_gradient_ + stiffened_ * x - hessian_ * x;
    const VectorXd on_ions = residual.head(ions());
    const VectorXd step = ion_solver_.solve(on_ions);
    VectorXd next = x;
    next.head(ions()) -= step;
    // Whether atoms jump is for the expensive engine to say.
    if (crystal::longest(by_atom(next)) > kLongestStepA) break;
    x = next;
    if (step.cwiseAbs().maxCoeff() < kConvergedResponseA) break;
  }
  return by_atom(x);
}

crystal::Frame HarmonicModel::cheap_frame(const Eigen::Matrix3d& f) const {
  crystal::Structure strained = anchor_.deformed(f);
  strained.positions += response(f);
  return cheap_->relax({"probe", strained, Freedom::nothing})->frame;
}

}  // namespace hteflow::elastic
