#include "states.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "hteflow/crystal/neighbors.hpp"

namespace hteflow::studies::pyrochlores {
namespace {

/// Arithmetic carries it to every value that rests on a missing one.
constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// The mean over the cells of one state.
struct Mean {
  double energy_eV = kMissing;  ///< per formula unit
  double error_eV = kMissing;   ///< its standard error
  double volume_A3 = kMissing;

  static Mean of(const std::vector<crystal::Frame>& frames) {
    if (frames.empty()) return {};
    const auto count = static_cast<double>(frames.size());
    Mean mean{0, kMissing, 0};
    for (const crystal::Frame& frame : frames) {
      mean.energy_eV += frame.energy_eV / kFormulaUnits / count;
      mean.volume_A3 += frame.structure.volume() / count;
    }
    double squares = 0;
    for (const crystal::Frame& frame : frames)
      squares += std::pow(frame.energy_eV / kFormulaUnits - mean.energy_eV, 2);
    if (count > 1) mean.error_eV = std::sqrt(squares / (count - 1) / count);
    return mean;
  }
};

/// Oxide ions stay over 2.2 Å apart; O2 and peroxide, which mean reduced cations, are under 1.5 Å.
bool has_oxygen_pair(const crystal::Structure& cell) {
  const auto bonds = crystal::find_bonds(cell, 1.7);
  for (int i = kCations; i < cell.size(); ++i)
    for (const crystal::Bond& bond : bonds[i])
      if (bond.to >= kCations) return true;
  return false;
}

}  // namespace

void add_state_fields(const Compound& compound, const States& states, Json& row) {
  const auto set = [&](const char* name, double value) {
    row[name] = std::isnan(value) ? Json() : Json(value);
  };
  const auto flag = [&](const char* name) {
    if (std::ranges::find(row["flags"], name) == row["flags"].end()) row["flags"].push_back(name);
  };
  double least_fluorite = kMissing;
  for (const crystal::Frame& frame : states.disordered)
    least_fluorite = std::fmin(least_fluorite, crystallinity(frame.structure));
  if (least_fluorite < kCrystalline) flag("fluorite_collapsed");

  std::vector<crystal::Frame> glassy;
  double most_crystalline = kMissing;
  double least_travel_A = kMissing;
  double hottest_K = kMissing;
  for (const Glass& glass : states.glasses) {
    least_travel_A = std::fmin(least_travel_A, glass.travel_A);
    hottest_K = std::fmax(hottest_K, glass.melt_K);
    if (!glass.frame) flag("not_melted");
    if (!glass.frame || glass.recrystallised()) continue;
    glassy.push_back(*glass.frame);
    most_crystalline = std::fmax(most_crystalline, crystallinity(glass.frame->structure));
    if (has_oxygen_pair(glass.frame->structure)) flag("oxygen_dimers");
  }
  const auto recrystallised = std::ranges::count_if(states.glasses, &Glass::recrystallised);
  if (2 * recrystallised > std::ssize(states.glasses)) flag("recrystallised");

  const Mean ordered = states.ordered ? Mean::of({*states.ordered}) : Mean{};
  const Mean fluorite = Mean::of(states.disordered);
  const Mean glass = Mean::of(glassy);
  set("a_A", std::cbrt(ordered.volume_A3));
  set("x_O", states.ordered ? oxygen_parameter(compound, states.ordered->structure) : kMissing);
  set("E_ordered_eV", ordered.energy_eV);
  set("E_disorder_eV", fluorite.energy_eV - ordered.energy_eV);
  set("E_disorder_error_eV", fluorite.error_eV);
  set("E_amorphous_eV", glass.energy_eV - ordered.energy_eV);
  set("E_amorphous_error_eV", glass.error_eV);
  set("E_gap_eV", glass.energy_eV - fluorite.energy_eV);
  set("E_gap_error_eV", std::hypot(glass.error_eV, fluorite.error_eV));
  set("dV_disorder_pct", 100 * (fluorite.volume_A3 / ordered.volume_A3 - 1));
  set("dV_amorphous_pct", 100 * (glass.volume_A3 / fluorite.volume_A3 - 1));
  row["disordered_cells"] = states.disordered.size();
  row["amorphous_cells"] = glassy.size();
  row["recrystallised_cells"] = recrystallised;
  set("fluorite_crystallinity", least_fluorite);
  set("glass_crystallinity", most_crystalline);
  set("melt_travel_A", least_travel_A);
  set("melt_K", hottest_K);
}

}  // namespace hteflow::studies::pyrochlores
