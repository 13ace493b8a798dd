#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hteflow/base/json.hpp"
#include "hteflow/base/settings.hpp"
#include "hteflow/calphad/sample.hpp"

namespace hteflow::calphad {

/// A range of temperature, ends included; they may be equal.
struct Window {
  double from_K = 0;
  double to_K = 0;

  bool operator==(const Window&) const = default;

  /// Reads "1200" or "1000:1400". Throws InputError.
  static Window parse(std::string_view text);
};

/// What an alloy must be to pass, for either engine.
struct Rule {
  Structure target = Structure::bcc;
  std::optional<Window> window;  ///< where the target must be alone; none: just before melting

  bool operator==(const Rule&) const = default;

  /// The workflow keys calphad.target and calphad.alone_K.
  static Keys keys();
  static Rule from(const Settings& settings);
};

/// Where an alloy melts, and what it is below that.
struct Transitions {
  std::optional<double> solidus_K;  ///< none if it lies outside the range searched
  std::optional<double> liquidus_K;
  std::vector<std::string> phases_below_solidus;
  /// Of the solid just before melting; `other` too if that is more than one composition set.
  Structure solid = Structure::other;
  /// Down to where that solid stays alone, if it is bcc, fcc or hcp.
  std::optional<double> lowest_single_K;
  Rule rule;  ///< that they were found under

  /// A point of the rule's window where the target is not alone, if there is one.
  std::optional<Sample> window_breach;
  std::vector<std::string> unassessed_pairs;
  /// The single phase could be ordered, and the engine gave no site fractions to tell by.
  bool ordering_unknown = false;
  std::vector<std::string> estimated_pairs;

  bool single_bcc_before_melting() const { return solid == Structure::bcc; }
  std::optional<double> lowest_single_bcc_K() const {
    return single_bcc_before_melting() ? lowest_single_K : std::nullopt;
  }
};

struct Verdict {
  bool pass = false;   ///< by the calculation: such an alloy goes on, assessed or not
  std::string label;   ///< "pass", "fail", "ordering_unknown" or, for any alloy with such a pair,
                       ///< "unassessed"
  std::string reason;  ///< for people
};

/// Throws Failure if the rule has a window, and `transitions` were found under another rule.
Verdict judge(const Transitions& transitions, const Rule& rule);

void to_json(Json& json, const Rule& rule);
void from_json(const Json& json, Rule& rule);
/// Holds solidus_K, liquidus_K, single_bcc_before_melting, lowest_single_bcc_K, unassessed_pairs,
/// estimated_pairs and the other members.
void to_json(Json& json, const Transitions& transitions);
void from_json(const Json& json, Transitions& transitions);

}  // namespace hteflow::calphad
