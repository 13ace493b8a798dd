#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "hteflow/calphad/verdict.hpp"

namespace hteflow::calphad {

/// How finely an engine looks.
struct Pace {
  double step_K = 0;        ///< of the scan, which runs from 0 C until no solid is left
  double top_K = 0;         ///< where the scan gives up
  double resolution_K = 0;  ///< of each transition
  int divisions = 2;        ///< the most pieces that one round cuts a bracket into
};

/// Finds an alloy's transitions from equilibria at single temperatures, whoever computes them: a
/// scan, and then finer steps wherever a transition is bracketed.
class Survey {
 public:
  Survey(const Rule& rule, const Pace& pace) : rule_(rule), pace_(pace) {}

  /// The temperatures to compute next, rising; none when no more would help. A point that failed is
  /// replaced by others nearby.
  std::vector<double> wanted() const;
  void add(Sample sample);
  void add_failed(double T_K) { failed_.insert(T_K); }

  /// Without unassessed or estimated pairs. Throws Failure("calphad_unresolved") if missing points
  /// leave a transition less certain than the resolution.
  Transitions transitions() const;
  std::vector<Sample> samples() const;

 private:
  /// Neighbouring samples on either side of a transition. An end is null beyond the last sample.
  struct Bracket {
    const Sample* below = nullptr;
    const Sample* above = nullptr;
  };
  struct Brackets {
    Bracket solidus;
    Bracket liquidus;
    std::optional<Bracket> single;  ///< where the one solid before melting stops being alone
  };

  Brackets brackets() const;
  bool has_sample_near(double T_K, double tolerance_K) const;
  void want(double T_K, double tolerance_K, std::set<double>& result) const;
  std::optional<double> locate(const Bracket& bracket, const char* what) const;
  void require_covered(double from_K, double to_K) const;

  Rule rule_;
  Pace pace_;
  std::map<double, Sample> samples_;
  std::set<double> failed_;
};

}  // namespace hteflow::calphad
