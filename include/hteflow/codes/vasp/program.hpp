#pragma once

#include <memory>

#include "hteflow/codes/program.hpp"

namespace hteflow::codes::vasp {

/// With Methfessel-Paxton smearing, a larger entropy term means that SIGMA is too wide.
inline constexpr double kEntropyLimitEvPerAtom = 1e-3;

/// The second holds a copy of the first.
inline std::vector<std::string> licensed_files() { return {"POTCAR", "vaspout.h5"}; }

/// The workflow keys vasp.*.
Keys keys();
std::unique_ptr<Program> make_program(const Settings& settings, Material material);

/// docs/repairs.md describes each rule.
Repairs repair_table(int cap);

}  // namespace hteflow::codes::vasp
