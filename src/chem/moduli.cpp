#include "hteflow/chem/moduli.hpp"

#include <cmath>

namespace hteflow::chem {

Moduli hill_means(const CubicConstants& c, double B_reuss_GPa, double G_reuss_GPa) {
  Moduli m;
  m.B_voigt_GPa = (c.c11_GPa + 2 * c.c12_GPa) / 3;
  m.G_voigt_GPa = (c.c11_GPa - c.c12_GPa + 3 * c.c44_GPa) / 5;
  m.B_reuss_GPa = B_reuss_GPa;
  m.G_reuss_GPa = G_reuss_GPa;
  m.B_GPa = (m.B_voigt_GPa + m.B_reuss_GPa) / 2;
  m.G_GPa = (m.G_voigt_GPa + m.G_reuss_GPa) / 2;
  m.E_GPa = 9 * m.B_GPa * m.G_GPa / (3 * m.B_GPa + m.G_GPa);
  m.nu = (3 * m.B_GPa - 2 * m.G_GPa) / (2 * (3 * m.B_GPa + m.G_GPa));
  m.pugh = m.B_GPa / m.G_GPa;
  m.Hv_GPa = 0.92 * std::pow(1 / m.pugh, 1.137) * std::pow(m.G_GPa, 0.708);
  return m;
}

std::optional<Moduli> moduli(const CubicConstants& constants) {
  const auto [c11, c12, c44] = constants;
  const bool stable = c11 + 2 * c12 > kSmallestStiffnessGpa && c11 - c12 > kSmallestStiffnessGpa &&
                      c44 > kSmallestStiffnessGpa;
  if (!stable) return std::nullopt;
  return hill_means(constants, (c11 + 2 * c12) / 3, 5 / (4 / (c11 - c12) + 3 / c44));
}

}  // namespace hteflow::chem
