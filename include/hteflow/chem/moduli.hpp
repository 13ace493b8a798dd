#pragma once

#include <optional>

#include "hteflow/chem/tables.hpp"

namespace hteflow::chem {

/// Below this a stiffness is rounding error, and its inverse would pass for a compliance.
inline constexpr double kSmallestStiffnessGpa = 1e-6;

/// Properties of an untextured polycrystal. B and G are the Hill means of their two bounds.
struct Moduli {
  double B_voigt_GPa = 0;
  double B_reuss_GPa = 0;
  double G_voigt_GPa = 0;
  double G_reuss_GPa = 0;
  double B_GPa = 0;
  double G_GPa = 0;
  double E_GPa = 0;
  double nu = 0;
  double pugh = 0;    ///< B / G
  double Hv_GPa = 0;  ///< Tian's model
};

/// For any crystal: the Voigt bounds are the same for a tensor as for its cubic projection `c`.
Moduli hill_means(const CubicConstants& c, double B_reuss_GPa, double G_reuss_GPa);
/// Of a cubic crystal; nothing if it is unstable.
std::optional<Moduli> moduli(const CubicConstants& constants);

}  // namespace hteflow::chem
