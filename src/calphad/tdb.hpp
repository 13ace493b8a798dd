#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "expression.hpp"

namespace hteflow::calphad {

/// Names of constituents, by sublattice, each sublattice in alphabetical order.
using Constituents = std::vector<std::vector<std::string>>;

inline constexpr std::string_view kVacancy = "VA";
inline constexpr std::string_view kWildcard = "*";

struct Species {
  std::map<std::string, double> atoms;  ///< empty for a vacancy
  bool charged = false;
};

struct Function {
  std::string name;
  std::optional<Piecewise> formula;  ///< none if it is used but never defined
  std::size_t line = 0;
};

struct Parameter {
  enum class Type { energy, curie, moment, unknown };

  Type type = Type::energy;
  std::string type_name;
  Constituents constituents;
  int order = 0;
  Piecewise formula;
  std::size_t line = 0;
};

/// The constants of the Inden-Hillert-Jarl model.
struct Magnetism {
  double antiferromagnetic_factor = -1;
  double structure_factor = 0.4;
};

struct Phase {
  std::string name;
  char kind = ' ';  ///< the letter after the colon, as in LIQUID:L
  std::string type_codes;
  std::vector<double> sites;
  Constituents constituents;
  std::vector<Parameter> parameters;
  std::optional<Magnetism> magnetism;
  std::string disordered_part;
  bool never_disorders = false;
  bool rejected = false;    ///< by the database's own default commands
  std::string unsupported;  ///< what it needs that we lack, whatever the elements
  std::size_t line = 0;

  bool symmetric() const { return (kind == 'F' || kind == 'B') && sites.size() >= 4; }
};

/// A parameter that cannot be used. Large databases hold a few, so it only stops the alloys it is
/// in.
struct Fault {
  std::string message;
  std::string phase;
  Constituents constituents;
};

/// The contents of a TDB file. All names are in upper case.
struct Tdb {
  std::string source;
  std::set<std::string> elements;
  std::map<std::string, Species, std::less<>> species;  ///< elements and VA included
  std::vector<Function> functions;
  std::vector<Phase> phases;
  std::map<std::string, std::size_t, std::less<>> phase_index;
  std::set<std::set<std::string>> assessed_pairs;
  std::vector<Fault> faults;

  Location at(std::size_t line) const { return {source, line}; }
  const Phase* find_phase(std::string_view name) const {
    const auto found = phase_index.find(name);
    return found == phase_index.end() ? nullptr : &phases[found->second];
  }
};

Tdb read_tdb(std::string_view text, std::string source);

/// The arrangements that one parameter of a symmetric phase stands for. In fcc (:F) all four
/// sublattices are alike; in bcc (:B) the first two are, and the last two, and so are these pairs.
std::set<Constituents> symmetric_images(const Constituents& array, char kind);

/// Applies one TYPE_DEFINITION, given without its keyword, to the phases that carry its code.
void apply_type_definition(Tdb& tdb, std::string_view body, std::size_t line);
/// Applies one DEFAULT_COMMAND, given without its keyword.
void apply_default_command(Tdb& tdb, std::string_view body);

}  // namespace hteflow::calphad
