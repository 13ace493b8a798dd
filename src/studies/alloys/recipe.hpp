#pragma once

#include "hteflow/chem/rules.hpp"
#include "hteflow/studies/engines.hpp"
#include "hteflow/studies/short_list.hpp"
#include "stage.hpp"

namespace hteflow::studies::alloys {

/// The way of one alloy through the rules, CALPHAD and the stage of an engine. With `refine`, the
/// best go on as followers, which take the same way to the stage of a second engine. The rules and
/// CALPHAD are about solid solutions, so a structure of the user's own passes them by.
class Recipe {
 public:
  static Keys keys();
  /// Makes the rules and CALPHAD ask for the workflow's lattice, unless it says otherwise.
  static void follow_lattice(Settings& settings);
  /// The phase engine is asked for `solutions` alone, and the others for all of `scope`.
  Recipe(const Settings& settings, const Scope& solutions, const Scope& scope);

  /// Throws InputError for settings or alloys that could not be taken to the end.
  void validate(const std::vector<chem::Composition>& alloys,
                const OwnStructures& structures) const;
  void advance(const Specimen& specimen, campaign::Candidate& candidate, Plan& plan) const;
  Json run(const Task& task, TaskContext& context) const;

  /// Every engine that the workflow names.
  std::vector<const Engine*> engines() const;
  bool has_chains() const;
  double job_start_seconds() const;
  int places_in_next_stage() const;
  campaign::Grounds grounds() const;

 private:
  const Stage& last_stage() const { return second_ ? *second_ : first_; }

  /// Each step returns true if the alloy goes on.
  bool screen(const chem::Composition& alloy, campaign::Candidate& candidate) const;
  bool judge_phases(const chem::Composition& alloy, campaign::Candidate& candidate,
                    Plan& plan) const;
  bool add_prior(const Specimen& specimen, campaign::Candidate& candidate, Plan& plan) const;
  bool compute(const Specimen& specimen, const Stage& stage, campaign::Candidate& candidate,
               Plan& plan) const;

  const Settings& settings_;
  chem::Tables tables_;
  chem::RuleLimits limits_;
  calphad::Rule rule_;
  std::unique_ptr<PhaseEngine> phase_engine_;  ///< null where the workflow says `none`
  Stage first_;
  std::optional<Stage> second_;
  std::optional<ShortList> short_list_;
  /// The built-in potential, for an active campaign of another engine that has no first stage.
  std::optional<Stage> prior_;
};

}  // namespace hteflow::studies::alloys
