#pragma once

#include <string>
#include <vector>

#include "hteflow/base/json.hpp"
#include "hteflow/calphad/database.hpp"
#include "hteflow/chem/composition.hpp"

namespace hteflow::calphad {

inline constexpr double kScheilStepK = 1;

/// How an alloy freezes if its liquid is always mixed and nothing diffuses in the solid.
struct Solidification {
  struct Solid {
    std::string name;
    double fraction = 0;  ///< of the alloy's atoms, at the end of the path
    double first_K = 0;   ///< the first step in which it forms
  };
  struct Step {
    double T_K = 0;
    double solid_fraction = 0;         ///< of the atoms
    std::vector<std::string> forming;  ///< one name for each solid composition set of this step
    std::vector<double> liquid;        ///< atomic fractions of `elements`; empty once none is left
  };

  std::vector<std::string> elements;
  double liquidus_K = 0;
  double end_K = 0;           ///< where 99 % is solid
  double kou_K = 0;           ///< |dT / d sqrt(fs)| between fs = 0.87 and 0.94
  std::vector<Solid> phases;  ///< in the order in which they first form
  /// From the liquidus until 99.99 % is solid, or to 100 K. Clearing it changes no other member.
  std::vector<Step> path;
  std::vector<std::string> unassessed_pairs;
  std::vector<std::string> estimated_pairs;

  double freezing_range_K() const { return liquidus_K - end_K; }
  /// Where the path, which must not be empty, reaches this fraction of solid.
  double temperature_K(double solid_fraction) const;
};

/// Throws InputError outside 0.01 to 25 K.
void check_scheil_step(double step_K);

/// The Scheil-Gulliver path. Throws InputError as Database::require does, and Failure("calphad") if
/// the alloy does not melt or freeze in the range searched or an equilibrium cannot be certified.
Solidification solidify(const Database& database, const chem::Composition& alloy,
                        double step_K = kScheilStepK);

/// Holds liquidus_K, end_K, freezing_range_K, kou_K, phases, unassessed_pairs, estimated_pairs,
/// elements and path.
void to_json(Json& json, const Solidification& solidification);
void from_json(const Json& json, Solidification& solidification);

}  // namespace hteflow::calphad
