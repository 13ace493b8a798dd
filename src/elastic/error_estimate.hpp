#pragma once

#include <cmath>
#include <optional>

/// How far a guided tensor may be from that of full relaxations at the same settings.
namespace hteflow::elastic {

struct ErrorSources {
  struct SixStrains {
    /// The larger of the scatter of the engine's stresses and the error on the potential.
    double anharmonicity_GPa = 0;
    double bias_GPa = 0;  ///< what was taken off C14, C25 and C36 on the word of the potential
  };

  double softening_GPa = 0;  ///< the largest among the strained cells; guide.cpp defines it
  double reference_softening_GPa = 0;
  double reference_stress_GPa = 0;  ///< the largest that was free to relax
  double asymmetry_GPa = 0;         ///< of the fit
  double scatter_GPa = 0;  ///< of six strains that were tried, and then got their opposites
  std::optional<SixStrains> six_strains;  ///< unless each strain was applied both ways
};

struct ErrorEstimate {
  double constants_GPa = 0;  ///< of C11, C12 and C44, which are means of three elements
  double elements_GPa = 0;
};

/// The factors are empirical. docs/less-dft.md says how often the estimates cover the errors.
inline ErrorEstimate estimate_error(const ErrorSources& sources) {
  // A constant changes by several times the stress under which it is measured.
  const double relaxation_GPa = sources.softening_GPa / 4 + sources.reference_softening_GPa / 8 +
                                5 * sources.reference_stress_GPa;
  if (const auto& six = sources.six_strains)
    return {relaxation_GPa + six->anharmonicity_GPa,
            relaxation_GPa + 3 * six->anharmonicity_GPa + std::abs(six->bias_GPa) / 3};
  // With every strain applied both ways, the asymmetry is a sample of the noise in an element. It
  // cannot see that of the diagonal, which the scatter can.
  return {relaxation_GPa + (sources.asymmetry_GPa + sources.scatter_GPa) / 2,
          2 * relaxation_GPa + 1.5 * sources.asymmetry_GPa + 2.5 * sources.scatter_GPa};
}

}  // namespace hteflow::elastic
