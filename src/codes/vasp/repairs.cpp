#include <algorithm>
#include <cmath>

#include "hteflow/codes/vasp/program.hpp"

namespace hteflow::codes::vasp {
namespace {

using namespace rungs;

double fact(const Verdict& verdict, const std::string& name) {
  const auto found = verdict.facts.find(name);
  return found == verdict.facts.end() ? 0 : found->second;
}

Rung algorithm(std::vector<std::string> from, std::string to) {
  return replace("ALGO", "Normal", std::move(from), std::move(to));
}
Rung normal_algorithm() { return algorithm({"Fast", "F", "VeryFast", "Very_Fast", "V"}, "Normal"); }
Rung halve_step() { return in_relaxation(scale("POTIM", 0.5, 0.5, 0.05)); }

Rung no_symmetry() {
  return [](Deck& deck, const Verdict& verdict) {
    return tag_number(deck.tags, "ISYM", 2) > 0 && set({{"ISYM", "0"}})(deck, verdict);
  };
}

/// Noise in the energy is what defeats the line search.
bool tighten_scf(Deck& deck, const Verdict& verdict) {
  const bool loose = tag_number(deck.tags, "EDIFF", 1e-4) > 1e-6;
  if (!(loose ? set({{"EDIFF", "1e-6"}}) : scale("EDIFF", 1e-4, 0.1, 1e-8))(deck, verdict))
    return false;
  set({{"NELMIN", "8"}})(deck, verdict);
  return true;
}

bool widen_band_groups(Deck& deck, const Verdict& verdict) {
  const double electrons = fact(verdict, "electrons");
  if (electrons == 0 || fact(verdict, "cores") <= electrons || deck.job == Job::tensor)
    return false;
  ++deck.layout.wider_band_groups;
  return true;
}

bool restart_if_progressed(Deck& deck, const Verdict& verdict) {
  return verdict.checkpoint && set({{"ISTART", "1"}})(deck, verdict);
}

bool longer_step(Deck& deck, const Verdict& /*verdict*/) {
  if (std::ranges::count(deck.history, "brions") > 0) return false;
  deck.tags["POTIM"] = fmt::format("{:.4g}", tag_number(deck.tags, "POTIM", 0.5) + 0.1);
  return true;
}

/// Only a cell that is free to shrink again may be enlarged.
bool enlarge_cell(Deck& deck, const Verdict& verdict) {
  if (deck.job != Job::cell || verdict.evaluations > 0 ||
      std::ranges::count(deck.history, "zpotrf") > 0)
    return false;
  deck.structure = deck.structure.deformed(1.05 * Eigen::Matrix3d::Identity());
  return true;
}

bool enough_bands(Deck& deck, const Verdict& verdict) {
  const double electrons = fact(verdict, "electrons");
  const double bands =
      std::ceil(std::max((electrons + deck.structure.size()) / 2, 0.6 * electrons));
  if (electrons == 0 || bands <= tag_number(deck.tags, "NBANDS", 0)) return false;
  deck.tags["NBANDS"] = fmt::format("{:.0f}", bands);
  return true;
}

bool shift_mesh(Deck& deck, const Verdict& /*verdict*/) {
  return !std::exchange(deck.mesh.shifted, true);
}
bool centre_mesh(Deck& deck, const Verdict& /*verdict*/) {
  return std::exchange(deck.mesh.shifted, false);
}

bool equal_mesh(Deck& deck, const Verdict& /*verdict*/) {
  const auto [least, most] = std::ranges::minmax(deck.mesh.points);
  deck.mesh.points.fill(most);
  return least != most && tag_number(deck.tags, "ISYM", 2) > 0;
}

/// A mesh that is fine already gains nothing from more points.
bool denser_mesh(Deck& deck, const Verdict& /*verdict*/) {
  if (std::ranges::min(deck.mesh.points) >= 4) return false;
  for (int& points : deck.mesh.points) points = std::max(points, 4);
  return true;
}

/// The entropy term grows about as the square of the width.
bool narrow_smearing(Deck& deck, const Verdict& verdict) {
  const double factor =
      0.8 * std::sqrt(kEntropyLimitEvPerAtom / fact(verdict, "entropy_eV_per_atom"));
  return factor < 1 && scale("SIGMA", 0.2, factor, 0.01)(deck, verdict);
}

bool fewer_pools(Deck& deck, const Verdict& verdict) {
  if (fact(verdict, "pools") < 2) return false;
  ++deck.layout.fewer_pools;
  return true;
}

bool no_band_groups(Deck& deck, const Verdict& /*verdict*/) {
  return !std::exchange(deck.layout.no_band_groups, true);
}

}  // namespace

Repairs repair_table(int cap) {
  using enum Rule::From;
  const Rung reciprocal = set({{"LREAL", ".FALSE."}});
  const Rung quasi_newton = in_relaxation(set({{"IBRION", "1"}}));
  const Rung looser_symmetry = scale("SYMPREC", 1e-5, 10, 1e-4);
  const Rung tighter_symmetry = scale("SYMPREC", 1e-5, 0.1, 1e-6);
  const Rung gaussian = set({{"ISMEAR", "0"}, {"SIGMA", "0.05"}});
  const Rung slow_mixing = [](Deck& deck, const Verdict& verdict) {
    return tag_number(deck.tags, "AMIX", 0.4) > 0.1 &&
           set({{"AMIX", "0.1"}, {"BMIX", "0.01"}})(deck, verdict);
  };
  const Rung all_bands = algorithm({"Normal", "N"}, "All");
  std::vector<Rule> rules = {
      {"zbrent", checkpoint, 4, {tighten_scf, quasi_newton}, "loosen EDIFFG"},
      {"edddav", checkpoint, 3, {all({set({{"ALGO", "All"}}), widen_band_groups})}},
      {"eddrmm", checkpoint, 3, {normal_algorithm(), halve_step()}},
      {"eddiag", checkpoint, 2, {normal_algorithm(), set({{"ALGO", "Exact"}})}},
      {"pssyevx", start, 1, {set({{"ALGO", "Normal"}}), again()}},
      {"subspacematrix", start, 2, {reciprocal, set({{"PREC", "Accurate"}})}},
      {"brmix",
       checkpoint,
       4,
       {restart_if_progressed, set({{"IMIX", "1"}}), shift_mesh, no_symmetry()}},
      {"scf_unconverged",
       checkpoint,
       5,
       {algorithm({"VeryFast", "Very_Fast", "V"}, "Fast"), normal_algorithm(), all_bands,
        slow_mixing, set({{"BMIX", "3"}, {"AMIN", "0.01"}})},
       "raise NELM"},
      {"ionic_unconverged", checkpoint, 3, {quasi_newton, again()}, "raise NSW or loosen EDIFFG"},
      {"brions",
       checkpoint,
       2,
       {in_relaxation(longer_step), in_relaxation(set({{"IBRION", "2"}, {"POTIM", "0.5"}}))}},
      {"zpotrf", start, 3, {enlarge_cell, all({no_symmetry(), halve_step()})}},
      {"too_few_bands", checkpoint, 4, {more_bands("NBANDS", 0.1)}, "raise NBANDS"},
      {"nbands_not_sufficient",
       start,
       2,
       {enough_bands, more_bands("NBANDS", 0.1)},
       "raise NBANDS"},
      {"real_optlay", start, 1, {reciprocal}},
      {"posmap", start, 2, {tighter_symmetry, no_symmetry()}},
      {"pricelv", start, 2, {tighter_symmetry, no_symmetry()}},
      {"rhosyg", start, 2, {looser_symmetry, no_symmetry()}},
      {"rot_matrix", start, 3, {centre_mesh, looser_symmetry, no_symmetry()}},
      {"hnform", start, 2, {looser_symmetry, no_symmetry()}},
      {"bravais", start, 2, {looser_symmetry, no_symmetry()}},
      {"point_group", start, 2, {looser_symmetry, no_symmetry()}},
      {"kblowup", start, 1, {no_symmetry()}},
      {"mesh_symmetry", start, 2, {equal_mesh, no_symmetry()}},
      {"dfpt_ncore", start, 1, {no_band_groups}},
      {"tet", start, 1, {gaussian}},
      {"dentet", start, 3, {centre_mesh, denser_mesh, gaussian}},
      {"large_entropy", start, 3, {narrow_smearing}, "lower SIGMA"},
      {"energy_rise", start, 3, {halve_step()}},
      {"positive_energy", start, 3, {normal_algorithm(), halve_step()}},
      // Past this ladder the campaign takes over, and runs the task again with more memory.
      {"out_of_memory", checkpoint, 4, {fewer_pools}, "raise executor.memory or executor.cores"},
      {"frozen", checkpoint, 2, {normal_algorithm(), again()}, "see the run's standard output"},
  };
  std::ranges::move(common_rules(), std::back_inserter(rules));
  return {std::move(rules), {"ENCUT", "ISMEAR", "SIGMA", "LREAL", "PREC"}, cap};
}

}  // namespace hteflow::codes::vasp
