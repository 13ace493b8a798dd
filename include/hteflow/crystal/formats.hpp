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

}  // namespace hteflow::crystal
