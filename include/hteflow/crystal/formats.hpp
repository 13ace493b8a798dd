#pragma once

#include <string>
#include <string_view>

#include "hteflow/base/json.hpp"
#include "hteflow/crystal/structure.hpp"

namespace hteflow::crystal {

/// A VASP 5 POSCAR in direct coordinates. Atoms keep their order, so each run of one symbol is a
/// species of its own. Line ends in `title` become blanks.
std::string to_poscar(const Structure& structure, std::string_view title);

/// One frame of extended XYZ as ASE writes it: `energy` in eV, `forces` in eV/Å (if the frame has
/// them) and `stress` as nine numbers in eV/Å^3, tension positive. The members of the object
/// `info` follow; null ones are left out.
std::string to_extxyz(const Frame& frame, const Json& info);

/// The cells of every frame of extended XYZ; all else in it is passed over. A frame that is
/// incomplete, or not periodic along all three vectors, is an InputError with `source` and the
/// line.
std::vector<Structure> parse_extxyz(std::string_view text, const std::string& source);

}  // namespace hteflow::crystal
