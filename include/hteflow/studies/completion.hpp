#pragma once

#include <functional>

#include "hteflow/base/json.hpp"
#include "hteflow/calphad/database.hpp"

/// Fills in what a table of alloys lacks for analysis. Values that a row has are kept, and an alloy
/// that the tables or the database do not cover is left as it is.
namespace hteflow::studies {

/// The screening descriptors, `passed_screening` by the default rules, and the rule of mixtures
/// for columns of C11, C12 and C44.
void add_screening(std::vector<Json>& rows);

/// `single_bcc_before_melting`, by the built-in solver on all cores.
void add_bcc_verdicts(std::vector<Json>& rows, const calphad::Database& database,
                      const std::function<void(std::size_t, std::size_t)>& progress = {});

}  // namespace hteflow::studies
