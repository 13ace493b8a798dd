#pragma once

#include <optional>

#include "hteflow/base/json.hpp"
#include "hteflow/chem/composition.hpp"
#include "hteflow/chem/tables.hpp"

namespace hteflow::chem {

/// What the element tables alone say of an alloy. docs/screening.md has the definitions.
struct Descriptors {
  double vec = 0;
  double dH_kJ_mol = 0;
  double delta_pct = 0;
  double dS_J_molK = 0;
  double melting_K = 0;         ///< the mean of the elements' melting points
  std::optional<double> omega;  ///< none when dH is zero
  double chi_mean = 0;
  double dchi = 0;
  double mass_amu = 0;  ///< per atom
  /// The rule of mixtures of the pure BCC metals, where the tables have them all.
  std::optional<double> volume_A3;
  std::optional<double> density_g_cm3;
  std::optional<CubicConstants> constants;
};

Descriptors describe(const Composition& alloy, const Tables& tables = Tables::builtin());

/// The screening descriptors as the fields that `screen` prints and datasets hold.
Json descriptor_fields(const Descriptors& alloy);

}  // namespace hteflow::chem
