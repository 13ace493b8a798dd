#include "hteflow/codes/thermocalc/macro.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "hteflow/base/template.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::codes::thermocalc {

bool is_database_name(const std::string& name) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  // USER without a file name opens a dialog.
  return !name.empty() && std::ranges::all_of(name, plain) && to_upper(name) != "USER";
}

std::string macro_text(const MacroRecipe& recipe, const chem::Composition& alloy,
                       const std::vector<double>& temperatures_K) {
  std::vector<std::string> elements;
  std::vector<std::string> fractions;
  std::string conditions;
  for (const std::string& element : alloy.elements()) {
    elements.push_back(to_upper(element));
    fractions.push_back(fmt::format("X({})", elements.back()));
    // The last fraction follows from the others. One to a line, an echo never wraps.
    if (elements.size() == alloy.size()) break;
    conditions +=
        fmt::format("SET_CONDITION {}={:.10f}\n", fractions.back(), alloy.fraction(element));
  }
  std::string points;
  for (const double T_K : temperatures_K) {
    points += render_template(recipe.point_template,
                              {{"temperature", fmt::format("{}", T_K)},
                               {"conditions", conditions},
                               {"fractions", join(fractions, " ")}},
                              kPointTemplate);
  }
  const std::string database =
      recipe.database.empty() ? fmt::format("USER {}", kOwnDatabaseFile) : recipe.database;
  return render_template(recipe.macro_template,
                         {{"formula", alloy.formula()},
                          {"database", database},
                          {"elements", join(elements, " ")},
                          {"points", points}},
                         kMacroTemplate);
}

}  // namespace hteflow::codes::thermocalc
