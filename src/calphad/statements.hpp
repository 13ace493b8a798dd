#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace hteflow::calphad {

enum class Keyword {
  element,
  species,
  function,
  phase,
  constituent,
  add_constituent,
  parameter,
  type_definition,
  default_command,
  setting,  ///< of no concern to an equilibrium
  prose,    ///< descriptions and references
};

/// What stands between a keyword and its '!': in upper case, on one line, without comments.
struct Statement {
  Keyword keyword = Keyword::prose;
  std::string body;
  std::size_t line = 0;
};

/// Throws InputError for an unknown keyword or a missing '!'.
std::vector<Statement> split_statements(std::string_view text, const std::string& source);

/// Whether `word` is short for `full`, part by part, as A_P_D is for AMEND_PHASE_DESCRIPTION.
bool abbreviates(std::string_view word, std::string_view full);

}  // namespace hteflow::calphad
