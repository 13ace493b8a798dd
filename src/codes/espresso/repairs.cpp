#include <algorithm>

#include "hteflow/codes/espresso/program.hpp"

namespace hteflow::codes::espresso {

// The variables are those of pw.x's INPUT_PW; no other program's table stands behind these ladders.
Repairs repair_table(int cap) {
  using namespace rungs;
  using enum Rule::From;
  const Rung patience = [](Deck& deck, const Diagnosis& diagnosis) {
    return tag_number(deck.tags, "electrons.electron_maxstep", 100) < 200 &&
           set({{"electrons.electron_maxstep", "200"}})(deck, diagnosis);
  };
  const Rung slower_mixing = scale("electrons.mixing_beta", 0.7, 0.5, 0.1);
  const Rung local_screening =
      set({{"electrons.mixing_mode", "local-TF"}, {"electrons.mixing_ndim", "16"}});
  const Rung tighter_scf = scale("electrons.conv_thr", 1e-6, 0.1, 1e-12);
  std::vector<Rule> rules = {
      {"scf_unconverged",
       checkpoint,
       4,
       {all({patience, slower_mixing}), local_screening, scale("system.degauss", 0.02, 1.5, 0.03)},
       "try more bands or a denser mesh"},
      {"ionic_unconverged", checkpoint, 3, {again()}, "raise nstep or loosen forc_conv_thr"},
      {"bfgs", checkpoint, 2, {tighter_scf}, "loosen forc_conv_thr"},
      {"diagonalization", checkpoint, 1, {set({{"electrons.diagonalization", "cg"}})}},
      {"charge", checkpoint, 2, {more_bands("system.nbnd", 0.2)}},
      {"symmetry", checkpoint, 1, {set({{"system.nosym", ".TRUE."}})}},
      {"cell_grew", checkpoint, 2, {set({{"cell.cell_factor", "4"}}), again()}},
      {"frozen", checkpoint, 2, {again()}, "see pw.out"},
  };
  std::ranges::move(common_rules(), std::back_inserter(rules));
  return {std::move(rules),
          {"system.ecutwfc", "system.ecutrho", "system.smearing", "system.degauss"},
          cap};
}

}  // namespace hteflow::codes::espresso
