#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "hteflow/chem/descriptors.hpp"

namespace hteflow::chem {

/// The Hume-Rothery limits for a solid solution. The defaults select BCC.
struct RuleLimits {
  double vec_min = 0;
  double vec_max = 6.87;  ///< exclusive; all other limits are inclusive
  double dH_min_kJ_mol = -15;
  double dH_max_kJ_mol = 5;
  double delta_max_pct = 6.6;
  double dS_min_J_molK = 12;
  double dS_max_J_molK = 17.5;
  std::size_t dS_from_elements = 5;  ///< the entropy rule applies from this many elements
};

struct Violation {
  std::string rule;    ///< vec, dH, delta or dS
  std::string detail;  ///< as in "delta 7.2 % is above 6.6"
};

/// The rules that an alloy of `elements` elements breaks; none if it passes.
std::vector<Violation> violations(const Descriptors& alloy, std::size_t elements,
                                  const RuleLimits& limits = {});

}  // namespace hteflow::chem
