#pragma once

#include "hteflow/codes/deck.hpp"

/// What a DFT run costs, and how it is best spread over cores.
namespace hteflow::codes {

/// All that the cost of one self-consistent solution depends on.
struct Workload {
  int atoms = 0;
  double electrons = 0;  ///< valence electrons of the cell
  int spins = 1;
  double mesh_points = 1;
  double cutoff_eV = 0;
  /// The program's time over that of pw.x with its default accuracy.
  double program_factor = 1;
};

/// An estimate, for time limits and forecasts until runs have been timed. `steps` counts only for
/// dynamics.
double estimate_core_seconds(RunKind kind, const Workload& load, double steps = 0);

/// The longest stretch of such a run that is lost as a whole if the run is stopped.
double uninterruptible_core_seconds(RunKind kind, const Workload& load);

/// About one core an atom shares the work on a k-point well, and up to four k-points go side by
/// side.
int useful_cores(const Workload& load);

/// Into how many groups `ranks` are best split, each with k-points of its own. A group is a
/// multiple of `group_unit`, and large enough for the memory of the cell. With `symmetry`, the
/// program may keep as few as one in 48 points of the mesh.
int kpoint_groups(int ranks, int group_unit, const Deck& deck, bool symmetry);

}  // namespace hteflow::codes
