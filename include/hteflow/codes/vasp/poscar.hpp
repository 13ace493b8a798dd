#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "hteflow/crystal/structure.hpp"

namespace hteflow::codes::vasp {

struct Poscar {
  /// The symbols are empty texts if the file has no line of species, as in VASP 4.
  crystal::Structure structure;
  std::vector<std::string> species;  ///< one for each count, or none
  std::vector<int> counts;
  std::vector<std::array<bool, 3>> movable;  ///< empty without selective dynamics
  crystal::Vectors velocities;               ///< Cartesian, in Å/fs; may be empty
};

/// Reads a POSCAR or CONTCAR. One that is incomplete is an InputError with `source` and the line.
Poscar parse_poscar(std::string_view text, const std::string& source);

/// "Mg" for "Mg", "Mg_pv", "Mg_pv/f474ac0d" or "Mg/".
std::string element_of_label(std::string_view label);

}  // namespace hteflow::codes::vasp
