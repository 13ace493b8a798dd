#include "hteflow/atomistic/dynamics.hpp"

#include <cmath>

#include "hteflow/base/random.hpp"
#include "hteflow/base/units.hpp"

namespace hteflow::atomistic {
namespace {

/// One amu Å^2 / fs^2.
constexpr double kEvPerAmuA2Fs2 = 103.642696527;

/// Velocities from Maxwell's distribution, without a drift of the whole.
crystal::Vectors thermal_velocities(const Eigen::VectorXd& masses_amu, double temperature_K,
                                    Random& random) {
  crystal::Vectors velocities(masses_amu.size(), 3);
  const double energy = units::kBoltzmannEvPerK * temperature_K / kEvPerAmuA2Fs2;
  Eigen::RowVector3d momentum = Eigen::RowVector3d::Zero();
  for (int i = 0; i < masses_amu.size(); ++i) {
    for (double& v : velocities.row(i)) v = std::sqrt(energy / masses_amu[i]) * random.normal();
    momentum += masses_amu[i] * velocities.row(i);
  }
  return velocities.rowwise() - momentum / masses_amu.sum();
}

}  // namespace

Motion run_dynamics(const Potential& potential, const crystal::Structure& start,
                    const crystal::Vectors& velocities, const Eigen::VectorXd& masses_amu,
                    const Schedule& schedule) {
  Random random(schedule.seed);
  Motion motion{{start}, velocities};
  crystal::Vectors& v = motion.velocities;
  crystal::Vectors& positions = motion.frame.structure.positions;
  if (v.rows() == 0) v = thermal_velocities(masses_amu, schedule.from_K, random);
  const double half_fs = schedule.step_fs / 2;
  const Eigen::VectorXd kick = half_fs / kEvPerAmuA2Fs2 * masses_amu.cwiseInverse();
  const double kept = std::exp(-schedule.friction_per_fs * schedule.step_fs);
  const auto evaluator = potential.evaluator(start.symbols);
  evaluator->evaluate(motion.frame);
  // The BAOAB splitting of Leimkuhler and Matthews; without friction it is velocity Verlet.
  for (int step = 0; step < schedule.steps; ++step) {
    const double temperature_K =
        std::lerp(schedule.from_K, schedule.to_K, (step + 0.5) / schedule.steps);
    v += kick.asDiagonal() * motion.frame.forces;
    positions += half_fs * v;
    v = kept * v +
        std::sqrt(1 - kept * kept) * thermal_velocities(masses_amu, temperature_K, random);
    positions += half_fs * v;
    evaluator->evaluate(motion.frame);
    v += kick.asDiagonal() * motion.frame.forces;
  }
  return motion;
}

}  // namespace hteflow::atomistic
