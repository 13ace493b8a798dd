#pragma once

#include "hteflow/atomistic/dynamics.hpp"
#include "hteflow/base/units.hpp"
#include "hteflow/elastic/fit.hpp"
#include "support/cells.hpp"
#include "support/support.hpp"

/// Checks that every potential must pass.
namespace hteflow::test {

/// Compares with a case of the reference files, whose stresses are in eV/Å^3.
inline void expect_case(const atomistic::Potential& potential, const Json& expected,
                        double tolerance, double stress_tolerance) {
  SCOPED_TRACE(expected["name"].get<std::string>());
  const crystal::Frame frame = potential.evaluate(expected.get<crystal::Structure>());
  EXPECT_NEAR(frame.energy_eV, expected["energy"].get<double>(), tolerance);
  const crystal::Vectors forces = crystal::rows_from_json(expected["forces"], 3);
  EXPECT_LT((frame.forces - forces).cwiseAbs().maxCoeff(), tolerance);
  for (int k = 0; k < 6; ++k)
    EXPECT_NEAR(frame.stress[k] / units::kGpaPerEvA3, expected["stress_voigt"][k].get<double>(),
                stress_tolerance);
}

/// Forces and stress against central differences of the energy, with steps of `step_A`.
inline void expect_derivatives(const atomistic::Potential& potential,
                               const crystal::Structure& cell, double step_A,
                               double tolerance_eV_A) {
  const crystal::Frame frame = potential.evaluate(cell);
  const auto slope = [&](const auto& changed) {
    return (potential.evaluate(changed(step_A)).energy_eV -
            potential.evaluate(changed(-step_A)).energy_eV) /
           (2 * step_A);
  };
  for (int n = 0; n < 3 * cell.size(); ++n) {
    const double by_position = slope([&](double step) {
      crystal::Structure moved = cell;
      moved.positions(n / 3, n % 3) += step;
      return moved;
    });
    EXPECT_NEAR(frame.forces(n / 3, n % 3), -by_position, tolerance_eV_A);
  }
  constexpr double kLengthA = 5;  // turns a strain into a move of the same order
  for (int k = 0; k < 6; ++k) {
    const double by_strain = slope([&](double step) {
      return cell.deformed(elastic::stretch(step / kLengthA * crystal::Voigt::Unit(k)));
    });
    EXPECT_NEAR(frame.stress[k] / units::kGpaPerEvA3 * cell.volume() / kLengthA, by_strain,
                tolerance_eV_A);
  }
}

inline double kinetic_energy_eV(const crystal::Vectors& velocities,
                                const Eigen::VectorXd& masses_amu) {
  constexpr double kKgPerAmu = 1.66053906660e-27;
  constexpr double kJoulesPerEv = 1.602176634e-19;
  const crystal::Vectors metres_per_s = 1e5 * velocities;
  return kKgPerAmu * masses_amu.dot(metres_per_s.rowwise().squaredNorm()) / 2 / kJoulesPerEv;
}

/// Without a thermostat, the total energy moves by under 1 % of the kinetic energy.
inline void expect_conservation(const atomistic::Potential& potential,
                                const crystal::Structure& cell, const Eigen::VectorXd& masses_amu,
                                int steps) {
  atomistic::Motion motion = run_dynamics(potential, cell, {}, masses_amu, {.from_K = 4000});
  const double kinetic_eV = kinetic_energy_eV(motion.velocities, masses_amu);
  const double total_eV = motion.frame.energy_eV + kinetic_eV;
  for (int part = 0; part < 5; ++part) {
    motion = run_dynamics(potential, motion.frame.structure, motion.velocities, masses_amu,
                          {.steps = steps / 5, .step_fs = 1});
    EXPECT_NEAR(motion.frame.energy_eV + kinetic_energy_eV(motion.velocities, masses_amu), total_eV,
                0.01 * kinetic_eV);
  }
  EXPECT_GT((motion.frame.structure.positions - cell.positions).norm(), 0.2);
}

}  // namespace hteflow::test
