#include "curvature.hpp"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>

#include "hteflow/base/units.hpp"
#include "hteflow/elastic/fit.hpp"
#include "principal.hpp"

namespace hteflow::elastic {
namespace {

using crystal::longest;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kProbeA = 0.005;
/// A potential knows least about its soft modes, and a step along one would be the longest.
constexpr double kSoftestEvA2 = 0.3;
constexpr double kLongestStepA = 0.15;
constexpr double kLargestStrainStep = 0.03;
/// Points farther from the anchor say little about the curvature there.
constexpr double kNearA = 0.25;
/// One pair of points may soften a direction to this share at most (Powell's damping).
constexpr double kLargestSoftening = 0.2;
/// The forces of a shorter step differ mostly by noise.
constexpr double kShortestStepA = 1e-4;
constexpr int kResponseSteps = 12;

Eigen::Map<const crystal::Vectors> by_atom(const VectorXd& vector, Eigen::Index numbers) {
  return {vector.data(), numbers / 3, 3};
}

}  // namespace

Curvature::Curvature(const crystal::Structure& anchor, Relaxer& cheap)
    : anchor_(anchor), cheap_(&cheap) {
  const Eigen::Index size = ions() + 6;
  MatrixXd slopes(size, size);
  // Central differences keep the symmetry of the cell, and with it the strains that can be skipped.
  for (Eigen::Index n = 0; n < size; ++n) {
    const VectorXd probe = kProbeA * VectorXd::Unit(size, n);
    slopes.col(n) = cheap_gradient(moved(anchor, probe)) - cheap_gradient(moved(anchor, -probe));
  }
  cheap_hessian_ = (slopes + slopes.transpose()) / (4 * kProbeA);
  const Principal modes = principal(cheap_hessian_);
  const MatrixXd scaled =
      modes.directions * modes.values.cwiseAbs().cwiseMax(kSoftestEvA2).asDiagonal();
  stiffened_ = scaled * modes.directions.transpose();
  learned_ = stiffened_;
}

double Curvature::strain_scale_A() const { return std::sqrt(anchor_.size()); }

VectorXd Curvature::gradient(const crystal::Frame& frame) const {
  // A net force is an artefact of a DFT program's grid.
  const crystal::Vectors forces = frame.forces.rowwise() - frame.forces.colwise().mean();
  VectorXd result(ions() + 6);
  result.head(ions()) = -Eigen::Map<const VectorXd>(forces.data(), ions());
  result.tail<6>() =
      frame.stress * frame.structure.volume() / (units::kGpaPerEvA3 * strain_scale_A());
  return result;
}

VectorXd Curvature::cheap_gradient(const crystal::Structure& structure) const {
  return gradient(cheap_->relax({"probe", structure, Freedom::nothing})->frame);
}

VectorXd Curvature::between(const crystal::Structure& from, const crystal::Structure& to) const {
  const crystal::Vectors moves = crystal::displacements(from, to);
  const Eigen::Matrix3d f = crystal::deformation(from, to);
  VectorXd result(ions() + 6);
  result.head(ions()) = Eigen::Map<const VectorXd>(moves.data(), ions());
  result.tail<6>() = strain_scale_A() * crystal::engineering(f - Eigen::Matrix3d::Identity());
  return result;
}

crystal::Structure Curvature::moved(crystal::Structure structure, const VectorXd& move) const {
  structure.positions += by_atom(move, ions());
  if (move.tail<6>().isZero(0)) return structure;
  return structure.deformed(stretch(move.tail<6>() / strain_scale_A()));
}

void Curvature::learn(const crystal::Frame& from, const crystal::Frame& to) {
  const VectorXd move = between(from.structure, to.structure);
  if (move.norm() < kShortestStepA ||
      longest(crystal::displacements(anchor_, to.structure)) > kNearA)
    return;
  VectorXd change = gradient(to) - gradient(from);
  // Steps that change the cell are long, so the potential takes out what is not harmonic in them.
  if (move.tail<6>().norm() > 1e-6)
    change += cheap_hessian_ * move - cheap_gradient(to.structure) + cheap_gradient(from.structure);
  const VectorXd expected = learned_ * move;
  const double expected_work = move.dot(expected);
  if (const double work = move.dot(change); work < kLargestSoftening * expected_work)
    change = expected +
             (change - expected) * (1 - kLargestSoftening) * expected_work / (expected_work - work);
  learned_ += change * (change / move.dot(change)).transpose();
  learned_ -= expected * (expected / expected_work).transpose();
}

Curvature::Step Curvature::step(const crystal::Frame& from, Freedom free) const {
  MatrixXd allowed = MatrixXd::Identity(ions() + 6, ions() + (free == Freedom::cell ? 6 : 0));
  if (free == Freedom::volume) {
    allowed = MatrixXd::Identity(ions() + 6, ions() + 1);
    allowed.col(ions()).segment<3>(ions()).setOnes();
  }
  const VectorXd slope = gradient(from);
  const MatrixXd pushed = learned_ * allowed;
  const MatrixXd hessian = allowed.transpose() * pushed;
  const VectorXd along = allowed.transpose() * slope;
  const VectorXd amounts = hessian.llt().solve(along);
  const VectorXd move = -(allowed * amounts);
  const double largest_move_A = longest(by_atom(move, ions()));
  const double strain = move.tail<6>().cwiseAbs().maxCoeff() / strain_scale_A();
  const double excess =
      std::max({1.0, largest_move_A / kLongestStepA, strain / kLargestStrainStep});
  return {moved(from.structure, move / excess), -slope.dot(move) / 2, largest_move_A};
}

crystal::Vectors Curvature::response(const Eigen::Matrix3d& f) const {
  const crystal::Structure strained = anchor_.deformed(f);
  const VectorXd at_rest = cheap_gradient(anchor_);
  const MatrixXd stiffening = stiffened_ - cheap_hessian_;
  const MatrixXd hessian = stiffened_.topLeftCorner(ions(), ions());
  const Eigen::LLT<MatrixXd> solver(hessian);
  VectorXd move = VectorXd::Zero(ions() + 6);
  for (int n = 0; n < kResponseSteps; ++n) {
    const VectorXd slope = cheap_gradient(moved(strained, move)) - at_rest + stiffening * move;
    const VectorXd on_ions = slope.head(ions());
    VectorXd next = move;
    next.head(ions()) -= VectorXd(solver.solve(on_ions));
    // Whether atoms jump is for the expensive engine to say.
    if (longest(by_atom(next, ions())) > kLongestStepA) break;
    move = next;
  }
  return by_atom(move, ions());
}

crystal::Frame Curvature::cheap_frame(const Eigen::Matrix3d& f) const {
  crystal::Structure strained = anchor_.deformed(f);
  strained.positions += response(f);
  return cheap_->relax({"probe", strained, Freedom::nothing})->frame;
}

}  // namespace hteflow::elastic
