#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hteflow/base/json.hpp"

namespace hteflow::calphad {

/// What a composition set is, whatever its database calls it. The three lattices are disordered
/// solid solutions: B2 or L12 order makes a set `other`.
enum class Structure { liquid, bcc, fcc, hcp, other };

NLOHMANN_JSON_SERIALIZE_ENUM(Structure, {{Structure::other, "other"},
                                         {Structure::liquid, "liquid"},
                                         {Structure::bcc, "bcc"},
                                         {Structure::fcc, "fcc"},
                                         {Structure::hcp, "hcp"}})

/// The structure that a phase of this name has while it is disordered.
Structure structure_named(std::string_view phase);

/// A set counts as ordered when a site fraction differs by more than this between sublattices.
inline constexpr double kOrderThreshold = 0.01;

/// One composition set. The two sides of a miscibility gap are two sets of the same name.
struct PhaseAmount {
  std::string name;
  Structure structure = Structure::other;
  double fraction = 0;  ///< of the atoms
};

/// The stable phases at one temperature, from either engine.
struct Sample {
  double T_K = 0;
  std::vector<PhaseAmount> phases;

  double liquid_fraction() const;
  bool only(Structure structure) const {
    return phases.size() == 1 && phases[0].structure == structure;
  }
};

/// Phase fractions against temperature, compactly, for storage and plots:
/// {"version": 1, "T_K": [...], "phases": {"BCC_A2": [...], "BCC_A2#2": [...]}}.
/// Temperatures rise, each phase has one fraction per temperature, and straight lines join them.
Json fractions_json(std::vector<Sample> samples);

}  // namespace hteflow::calphad
