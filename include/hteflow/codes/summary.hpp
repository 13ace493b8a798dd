#pragma once

#include "hteflow/base/files.hpp"
#include "hteflow/base/json.hpp"

namespace hteflow::codes {

/// The fields of `hteflow parse` for an output of either program, a log of VASP or a POSCAR.
/// Throws InputError for any other file.
Json summarise(const fs::path& path);

}  // namespace hteflow::codes
