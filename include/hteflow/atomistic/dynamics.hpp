#pragma once

#include <Eigen/Core>

#include <cstdint>

#include "hteflow/atomistic/potential.hpp"

namespace hteflow::atomistic {

/// A run of molecular dynamics at fixed volume.
struct Schedule {
  int steps = 0;
  double step_fs = 1;
  /// The temperature of the Langevin thermostat goes linearly from one to the other.
  double from_K = 0;
  double to_K = 0;
  double friction_per_fs = 0;  ///< 0 switches the thermostat off, and energy is conserved
  std::uint64_t seed = 0;
};

struct Motion {
  crystal::Frame frame;         ///< positions are not wrapped into the cell
  crystal::Vectors velocities;  ///< Å/fs
};

/// Moves the atoms. Empty velocities are drawn at `from_K`. The centre of mass stays at rest.
Motion run_dynamics(const Potential& potential, const crystal::Structure& start,
                    const crystal::Vectors& velocities, const Eigen::VectorXd& masses_amu,
                    const Schedule& schedule);

}  // namespace hteflow::atomistic
