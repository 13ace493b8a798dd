#pragma once

#include <string>
#include <vector>

#include "hteflow/chem/composition.hpp"

namespace hteflow::codes::thermocalc {

inline constexpr const char* kMacroTemplate = "templates/thermocalc/macro.tcm";
inline constexpr const char* kPointTemplate = "templates/thermocalc/point.tcm";
/// What a user's own database is called beside the macro.
inline constexpr const char* kOwnDatabaseFile = "model.tdb";

struct MacroRecipe {
  std::string database;  ///< one of Thermo-Calc's; empty for kOwnDatabaseFile
  std::string macro_template;
  std::string point_template;
};

/// Whether a name can stand in a macro as one word, and do nothing else there.
bool is_database_name(const std::string& name);

/// A Console Mode macro of single equilibria, whose results go to standard output.
std::string macro_text(const MacroRecipe& recipe, const chem::Composition& alloy,
                       const std::vector<double>& temperatures_K);

}  // namespace hteflow::codes::thermocalc
