#include "hteflow/codes/cost.hpp"

#include <algorithm>
#include <cmath>

namespace hteflow::codes {
namespace {

/// Time reversal halves the mesh.
double kpoints_of(double mesh_points) { return std::ceil(mesh_points / 2); }

double cost_of_steps(const Workload& load, double steps) {
  // For each k-point and spin, the Fourier transforms cost bands x plane waves, and keeping the
  // bands orthogonal costs bands^2 x plane waves. Bands grow with the electrons, here in units of
  // 13, and plane waves with the atoms and cutoff^1.5. The constants follow pw.x on 1 to 8 atoms.
  const double bands = load.electrons / 13;
  const double plane_waves = load.atoms * std::pow(load.cutoff_eV / 500, 1.5);
  const double solution = 0.06 * load.program_factor * load.spins * kpoints_of(load.mesh_points) *
                          bands * plane_waves * (1 + bands / 15);
  // Later steps start from the orbitals of the one before.
  return solution * (1 + 0.5 * std::max(steps - 1, 0.0));
}

}  // namespace

double estimate_core_seconds(RunKind kind, const Workload& load, double steps) {
  if (kind == RunKind::point) steps = 1;
  if (kind == RunKind::ions) steps = load.atoms <= 2 ? 1 : 8;
  if (kind == RunKind::cell) steps = load.atoms <= 2 ? 3 : 12;
  if (kind == RunKind::tensor) steps = 1 + 2 * (3 * load.atoms + 6);
  return cost_of_steps(load, steps);
}

double uninterruptible_core_seconds(RunKind kind, const Workload& load) {
  // A relaxation has moved its atoms once it has taken two steps.
  return kind == RunKind::point || kind == RunKind::tensor ? estimate_core_seconds(kind, load)
                                                           : cost_of_steps(load, 2);
}

int useful_cores(const Workload& load) {
  return load.atoms * std::clamp(static_cast<int>(kpoints_of(load.mesh_points) / 4), 1, 4);
}

int kpoint_groups(int ranks, int group_unit, const Deck& deck, bool symmetry) {
  const double kpoints =
      symmetry ? std::ceil(deck.mesh.size() / 48.0) : kpoints_of(deck.mesh.size());
  // Every group holds a copy of the cell's grids and projectors.
  const int smallest_group = std::max(deck.structure.size() / 2, 1);
  int best = 1;
  for (int groups = 2; groups <= kpoints && groups * smallest_group <= ranks; ++groups) {
    const double busy_share = kpoints / (groups * std::ceil(kpoints / groups));
    if (ranks % (groups * group_unit) == 0 && busy_share > 0.8) best = groups;
  }
  return best;
}

}  // namespace hteflow::codes
