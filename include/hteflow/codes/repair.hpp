#pragma once

#include <functional>
#include <string>
#include <vector>

#include "hteflow/codes/deck.hpp"

namespace hteflow::codes {

/// One step of a ladder. It changes the deck and returns true, or does not apply.
using Rung = std::function<bool(Deck&, const Diagnosis&)>;

/// The answer to one symptom: the first rung that applies, at most `cap` times for one run.
struct Rule {
  enum class From { start, checkpoint };

  std::string symptom;
  From from = From::start;
  int cap = 0;
  std::vector<Rung> ladder;
  std::string advice;  ///< what the user can do once the ladder is used up
};

/// One program's table of rules.
struct Repairs {
  std::vector<Rule> rules;
  /// The tags that must be the same in all runs whose energies or stresses are compared.
  std::vector<std::string> shared_tags;
  /// Of all symptoms together but time limits, for one run.
  int cap = 0;
};

struct Repair {
  Deck deck;
  std::string summary;  ///< as in "zbrent: EDIFF 1e-07 -> 1e-08, resumed"
  bool amends = false;  ///< it changed the mesh or a shared tag
};

/// The next attempt after a bad run. Throws Failure, with the symptom as its cause, if there is
/// none.
Repair repair(const Deck& deck, const Diagnosis& diagnosis, const Repairs& repairs);

/// Makes a deck go on from a checkpoint. Dynamics keeps its place on the temperature ramp.
void resume(Deck& deck, const Checkpoint& checkpoint);

namespace rungs {

/// Tries again as it is.
Rung again();
/// Applies unless all of `tags` have these values already.
Rung set(Tags tags);
/// Applies if `tag`, or `fallback` when it is unset, is one of `from`.
Rung replace(std::string tag, std::string fallback, std::vector<std::string> from, std::string to);
/// Multiplies `tag`, or `fallback` when it is unset, unless that takes it past `limit`.
Rung scale(std::string tag, double fallback, double factor, double limit);
/// Applies all that apply.
Rung all(std::vector<Rung> parts);
/// For settings that mean something else in finite differences and dynamics.
Rung in_relaxation(Rung rung);
/// Raises the number of bands that the run had by `share`.
Rung more_bands(std::string tag, double share);

/// The rules that do not depend on the program.
std::vector<Rule> common_rules();

}  // namespace rungs
}  // namespace hteflow::codes
