#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tdb.hpp"

namespace hteflow::calphad {

enum class Keyword {
  element,
  species,
  phase,
  compound_phase,
  constituent,
  add_constituent,
  type_definition,
  attach_contribution,
  default_command,
  function,
  parameter,
  setting,  ///< of no concern to an equilibrium
  prose,    ///< descriptions
  references,
  none,  ///< text that starts with no keyword
};

/// What stands between a keyword and its '!': in upper case, on one line, without comments.
struct Statement {
  Keyword keyword = Keyword::none;
  std::string body;
  std::size_t line = 0;
  std::string written;  ///< of a list of references: the same in its own letter case
};

/// A missing '!' is a warning in `tdb`. Throws InputError for a file that was cut short.
std::vector<Statement> split_statements(std::string_view text, Tdb& tdb);

// The readers of the statements. Each records in `tdb` what is wrong, and goes on.

void read_element(Tdb& tdb, const Statement& statement);
void read_species(Tdb& tdb, const Statement& statement);
void read_phase(Tdb& tdb, const Statement& statement);
void read_compound_phase(Tdb& tdb, const Statement& statement);
void read_constituents(Tdb& tdb, const Statement& statement);
void read_type_definition(Tdb& tdb, const Statement& statement);
void read_attach_contribution(Tdb& tdb, const Statement& statement);
void read_default_command(Tdb& tdb, const Statement& statement);
void read_references(Tdb& tdb, const Statement& statement);

/// For a statement that cannot be read: it becomes a flaw of the first phase that `text` names, in
/// the alloys of the species named after that.
void blame_named_phase(Tdb& tdb, std::string_view text, const Flaw& flaw);

}  // namespace hteflow::calphad
