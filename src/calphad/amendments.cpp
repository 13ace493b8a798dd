// The statements of a TDB file that change phases which are already declared.

#include <algorithm>
#include <span>

#include "hteflow/base/text.hpp"
#include "statements.hpp"
#include "tdb.hpp"

namespace hteflow::calphad {
namespace {

using Words = std::span<const std::string_view>;

std::string without_commas(std::string_view text) {
  std::string result(text);
  std::ranges::replace(result, ',', ' ');
  return result;
}

Phase* phase_named(Tdb& tdb, std::string_view name) {
  const auto found = tdb.phase_index.find(name.substr(0, name.find(':')));
  return found == tdb.phase_index.end() ? nullptr : &tdb.phases[found->second];
}

/// Start values and the number of composition sets, which a global minimiser finds for itself.
bool only_guides_solver(std::string_view amendment) {
  return abbreviates(amendment, "COMPOSITION_SETS") ||
         abbreviates(amendment, "MAJOR_CONSTITUENTS") || abbreviates(amendment, "DEFAULT_STABLE") ||
         abbreviates(amendment, "FRACTION_LIMITS");
}

Magnetism magnetism_of(Words amendment, const Location& where) {
  const auto factor = amendment.size() > 2 ? parse_number(amendment[1]) : std::nullopt;
  const auto structure = amendment.size() > 2 ? parse_number(amendment[2]) : std::nullopt;
  if (!factor || !structure || *factor > 0 || *structure <= 0 || *structure > 1) {
    throw InputError(where, "MAGNETIC needs two factors, as in -1 0.4 or -3 0.28");
  }
  return {*factor, *structure};
}

void amend(Phase& carrier, Phase& target, Words amendment, const Location& where) {
  const bool never = abbreviates(amendment[0], "NEVER_DISORDER");
  if (abbreviates(amendment[0], "MAGNETIC_ORDERING")) {
    target.magnetism = magnetism_of(amendment, where);
    if (!carrier.magnetism) carrier.magnetism = target.magnetism;
  } else if (never || abbreviates(amendment[0], "DISORDERED_PART")) {
    if (amendment.size() < 2) throw InputError(where, "the disordered part has no name");
    target.disordered_part = amendment[1].substr(0, amendment[1].find(':'));
    target.never_disorders = never;
  } else {
    target.unsupported = fmt::format("the amendment {} of line {}", amendment[0], where.line);
  }
}

}  // namespace

void apply_type_definition(Tdb& tdb, std::string_view body, std::size_t line) {
  body = trim(body);
  if (body.size() < 3) throw InputError(tdb.at(line), "TYPE_DEFINITION needs a code and an action");
  const char code = body.front();
  std::string_view action = trim(body.substr(1));
  const bool conditional = action.starts_with("IF") && contains(action, "THEN");
  if (conditional) action.remove_prefix(action.find("THEN") + 4);
  const std::string text = without_commas(action);
  const auto words = split_words(text);
  if (!words.empty() && words[0] == "SEQ") return;
  const bool amends =
      words.size() > 3 && words[0] == "GES" && abbreviates(words[1], "AMEND_PHASE_DESCRIPTION");
  if (amends && only_guides_solver(words[3])) return;

  for (Phase& carrier : tdb.phases) {
    if (carrier.type_codes.find(code) == std::string::npos) continue;
    Phase* const named = amends ? phase_named(tdb, words[2]) : nullptr;
    Phase& target = named ? *named : carrier;
    if (amends && !conditional) {
      amend(carrier, target, Words(words).subspan(3), tdb.at(line));
    } else {
      target.unsupported = fmt::format("the type definition of line {}", line);
    }
  }
}

void apply_default_command(Tdb& tdb, std::string_view body) {
  const std::string text = without_commas(body);
  const auto words = split_words(text);
  if (words.empty()) return;
  const bool rejects = abbreviates(words[0], "REJECT_PHASES");
  if (!rejects && !abbreviates(words[0], "RESTORE_PHASES")) return;
  for (const std::string_view name : Words(words).subspan(1)) {
    if (name == kWildcard) {
      for (Phase& phase : tdb.phases) phase.rejected = rejects;
    } else if (Phase* const phase = phase_named(tdb, name)) {
      phase->rejected = rejects;
    }
  }
}

}  // namespace hteflow::calphad
