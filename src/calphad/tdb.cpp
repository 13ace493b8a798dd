#include "tdb.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "functions.hpp"
#include "hteflow/base/text.hpp"
#include "parameters.hpp"
#include "spelling.hpp"
#include "statements.hpp"

namespace hteflow::calphad {
namespace {

constexpr std::size_t kMaxTdbBytes = std::size_t{64} << 20;
constexpr std::size_t kMaxFlaws = 20000;

/// Titles and bibliographies are passed over. A command that we do not know, or a parameter without
/// its keyword, may change the phase that it names.
void read_other_text(Tdb& tdb, const Statement& statement) {
  const std::string_view text = statement.body;
  const std::string_view word = before(text, " (");
  const std::string cause = fmt::format("'{}' is not a TDB keyword; a comment must start with '$'",
                                        before(text.substr(0, 40), " "));
  const bool is_command = contains(word, "_") && tdb.find_phase(word) == nullptr;
  const bool is_parameter = split_words(before(text, "(")).size() <= 2 && contains(text, ";");
  const std::string_view named = is_command || is_parameter ? text.substr(word.size(), 100) : "";
  blame_named_phase(tdb, before(named, ")"), {statement.line, cause});
}

/// A parameter on the line of a short statement that has lost its '!' would go unread.
void look_for_parameter(Tdb& tdb, const Statement& statement) {
  const std::string_view header = before(statement.body, ";");
  if (!contains(header, "(") || !contains(statement.body, ";")) return;
  blame_named_phase(tdb, before(header.substr(header.rfind('(')), ")"),
                    {statement.line, "missing '!' before the parameter on this line"});
}

}  // namespace

Phase* Tdb::phase_abbreviated(std::string_view name) {
  const auto fits = [&](const Phase& each) { return abbreviates(name, each.name); };
  return std::ranges::count_if(phases, fits) == 1 ? &*std::ranges::find_if(phases, fits) : nullptr;
}

Flaw Tdb::warn(Flaw flaw) {
  if (++flaws > kMaxFlaws) {
    throw InputError(at(flaw.line), "not a TDB database: it has more than {} flaws, such as: {}",
                     kMaxFlaws, flaw.cause);
  }
  warnings[flaw.cause].insert(flaw.line);
  return flaw;
}

void blame_named_phase(Tdb& tdb, std::string_view text, const Flaw& flaw) {
  tdb.warn(flaw);
  Phase* blamed = nullptr;
  for (const std::string& word : words_between(text, "(),:;%&")) {
    if (!blamed) {
      blamed = tdb.find_phase(word);
      if (blamed) blamed->flaws.push_back({flaw});
    } else if (tdb.species.contains(word)) {
      blamed->flaws.back().species.push_back(word);
    }
  }
}

std::string lacking(std::string_view phase, std::string_view model) {
  return fmt::format("phase {} needs {}, which the built-in solver lacks", phase, model);
}

std::set<Constituents> symmetric_images(const Constituents& array, char kind) {
  std::set<Constituents> images;
  std::array<std::size_t, 4> order{0, 1, 2, 3};
  do {
    if (kind == 'B' && order[0] / 2 != order[1] / 2) continue;
    Constituents image = array;
    for (std::size_t s = 0; s < order.size(); ++s) image[s] = array[order[s]];
    images.insert(image);
  } while (std::ranges::next_permutation(order).found);
  return images;
}

Tdb read_tdb(std::string_view text, std::string source) {
  Tdb tdb{std::move(source)};
  if (text.size() > kMaxTdbBytes) {
    throw InputError(tdb.at(0), "a database may have at most {} MB", kMaxTdbBytes >> 20);
  }
  tdb.species[std::string(kVacancy)] = {};
  tdb.species["/-"].charge_sign = -1;
  const std::vector<Statement> statements = split_statements(text, tdb);
  // Statements are taken by kind, so a name may be used above its declaration.
  const auto read_all = [&](Keyword keyword, const auto& read) {
    for (const Statement& statement : statements) {
      if (statement.keyword == keyword) read(tdb, statement);
    }
  };
  read_all(Keyword::element, read_element);
  read_all(Keyword::species, read_species);
  read_all(Keyword::phase, read_phase);
  read_all(Keyword::compound_phase, read_compound_phase);
  if (tdb.elements.empty() || tdb.phases.empty()) {
    throw InputError(tdb.at(0), "not a TDB database: it declares no element or no phase");
  }
  read_all(Keyword::constituent, read_constituents);
  read_all(Keyword::add_constituent, read_constituents);
  read_all(Keyword::type_definition, read_type_definition);
  read_all(Keyword::attach_contribution, read_attach_contribution);
  read_all(Keyword::default_command, read_default_command);
  for (const Keyword keyword : {Keyword::element, Keyword::species, Keyword::type_definition,
                                Keyword::default_command, Keyword::setting}) {
    read_all(keyword, look_for_parameter);
  }
  read_all(Keyword::references, read_references);
  read_all(Keyword::none, read_other_text);
  Functions functions(tdb, statements);
  read_parameters(tdb, functions, statements);
  return tdb;
}

}  // namespace hteflow::calphad
