#include "hteflow/chem/rules.hpp"

#include <fmt/format.h>

namespace hteflow::chem {

std::vector<Violation> violations(const Descriptors& alloy, std::size_t elements,
                                  const RuleLimits& limits) {
  // Some alloys sit exactly on a limit, where rounding must not decide.
  constexpr double kRounding = 1e-9;
  std::vector<Violation> broken;
  const auto check = [&](const char* rule, double value, const char* unit, double min, double max) {
    if (value < min - kRounding) {
      broken.push_back({rule, fmt::format("{} {:.4g}{} is below {:.6g}", rule, value, unit, min)});
    } else if (value > max + kRounding) {
      broken.push_back({rule, fmt::format("{} {:.4g}{} is above {:.6g}", rule, value, unit, max)});
    }
  };
  check("vec", alloy.vec, "", limits.vec_min, limits.vec_max - (2 * kRounding));
  check("dH", alloy.dH_kJ_mol, " kJ/mol", limits.dH_min_kJ_mol, limits.dH_max_kJ_mol);
  check("delta", alloy.delta_pct, " %", 0, limits.delta_max_pct);
  if (elements >= limits.dS_from_elements) {
    check("dS", alloy.dS_J_molK, " J/mol/K", limits.dS_min_J_molK, limits.dS_max_J_molK);
  }
  return broken;
}

}  // namespace hteflow::chem
