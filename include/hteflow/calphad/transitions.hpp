#pragma once

#include "hteflow/base/json.hpp"
#include "hteflow/calphad/database.hpp"
#include "hteflow/calphad/verdict.hpp"
#include "hteflow/chem/composition.hpp"

namespace hteflow::calphad {

/// By the built-in solver. Throws InputError as Database::require does, and Failure("calphad") if
/// an equilibrium cannot be certified.
Transitions find_transitions(const Database& database, const chem::Composition& alloy,
                             const Rule& rule = {});

/// From 0 C to just above the liquidus, in the form of `fractions_json`.
Json phase_fractions(const Database& database, const chem::Composition& alloy,
                     const Transitions& transitions);

}  // namespace hteflow::calphad
