#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hteflow/base/json.hpp"

namespace hteflow::calphad {

/// What a composition set is, whatever its database calls it. The three lattices are disordered
/// solid solutions: B2 or L12 order makes a set `other`.
enum class Structure { liquid, gas, bcc, fcc, hcp, other };

NLOHMANN_JSON_SERIALIZE_ENUM(Structure, {{Structure::other, "other"},
                                         {Structure::liquid, "liquid"},
                                         {Structure::gas, "gas"},
                                         {Structure::bcc, "bcc"},
                                         {Structure::fcc, "fcc"},
                                         {Structure::hcp, "hcp"}})

inline bool is_fluid(Structure s) { return s == Structure::liquid || s == Structure::gas; }
inline bool is_lattice(Structure s) { return !is_fluid(s) && s != Structure::other; }

/// The structure that a phase of this name has while it is disordered.
Structure structure_named(std::string_view phase);

struct SiteFraction {
  std::size_t sublattice = 0;
  std::string species;  ///< in upper case
  double fraction = 0;
};

inline constexpr double kOrderThreshold = 0.01;

/// Whether a site fraction differs by more than kOrderThreshold between two sublattices. Those that
/// hold only vacancies, B, C, H, N and O are interstitial, and left out.
bool is_ordered(const std::vector<SiteFraction>& sites);

/// One composition set. The two sides of a miscibility gap are two sets of the same name.
struct PhaseAmount {
  std::string name;
  Structure structure = Structure::other;
  double fraction = 0;  ///< of the atoms
  bool ordering_unknown = false;
};

/// The stable phases at one temperature, from either engine.
struct Sample {
  double T_K = 0;
  std::vector<PhaseAmount> phases;

  bool has_fluid() const;
  bool has_solid() const;
  /// One for each set, in alphabetical order.
  std::vector<std::string> names() const;
  bool only(Structure structure) const {
    return phases.size() == 1 && phases[0].structure == structure;
  }
};

void to_json(Json& json, const Sample& sample);
void from_json(const Json& json, Sample& sample);

/// Phase fractions against temperature, compactly, for storage and plots:
/// {"version": 1, "T_K": [...], "phases": {"BCC_A2": [...], "BCC_A2#2": [...]}}.
/// Temperatures rise, each phase has one fraction per temperature, and straight lines join them.
Json fractions_json(std::vector<Sample> samples);

}  // namespace hteflow::calphad
