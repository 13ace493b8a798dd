#pragma once

#include <memory>

#include "hteflow/codes/program.hpp"

namespace hteflow::codes::espresso {

/// The workflow keys espresso.*.
Keys keys();
std::unique_ptr<Program> make_program(const Settings& settings, Material material);

/// docs/repairs.md describes each rule.
Repairs repair_table(int cap);

}  // namespace hteflow::codes::espresso
