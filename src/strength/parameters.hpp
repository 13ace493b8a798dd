#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "hteflow/strength/model.hpp"

namespace hteflow::strength {

/// What a model file holds. docs/strength.md explains each constant.
struct Parameters {
  /// One term of the cubic polynomials: three elements, whose fractions multiply `coefficient`.
  struct Term {
    std::array<std::size_t, 3> elements{};
    Crystal coefficient;
  };
  struct Prior {
    double edge = 0, base_MPa = 0, chromium = 0, onset = 0, slope = 0, width = 0;
  };
  /// Standard deviations of √strength, in √MPa.
  struct Scatter {
    double amplitude = 0, point = 0, paper = 0, sample = 0;
  };
  struct Lengths {
    double t = 0, composition = 0, melting_K = 0, vec = 0, misfit = 0, shear_GPa = 0,
           chi_spread = 0;
  };
  struct Ductility {
    double midpoint = 0, width = 0;
  };
  struct Measurement {
    ByElement fractions{};
    double T_K = 0;
    double yield_MPa = 0;
    bool from_hardness = false;
    std::string paper;
  };

  ByElement melting_K{}, vec{}, chi{};
  std::vector<Term> terms;  ///< that the calibration rests on
  /// The same volume, with the built-in potential's constants; `terms` if the file has none.
  std::vector<Term> potential;
  Prior prior;
  Scatter scatter;
  Lengths lengths;
  double widening = 0;
  double hardness_HV_per_MPa = 0;
  Ductility ductility;
  std::vector<Measurement> measurements;
};

/// An InputError names the member at fault.
Parameters read_parameters(std::string_view text);

}  // namespace hteflow::strength
