#pragma once

#include "cells.hpp"
#include "hteflow/chem/rules.hpp"
#include "hteflow/studies/engines.hpp"

namespace hteflow::studies::alloys {

/// The way of one alloy through the rules, CALPHAD, its SQS cell and the elastic tensor.
class Recipe {
 public:
  static Keys keys();
  Recipe(const Settings& settings, const Scope& scope);

  /// Throws InputError for settings or alloys that could not be taken to the end.
  void validate(const std::vector<chem::Composition>& alloys) const;
  void advance(campaign::Candidate& candidate, Plan& plan) const;

  /// Null where the workflow says `none`.
  const PhaseEngine* phase_engine() const { return phase_engine_.get(); }
  const ForceEngine* force_engine() const { return force_engine_.get(); }

 private:
  /// Each step returns true if the alloy goes on.
  bool screen(const chem::Composition& alloy, campaign::Candidate& candidate) const;
  bool judge_phases(const chem::Composition& alloy, campaign::Candidate& candidate,
                    Plan& plan) const;
  bool measure(const chem::Composition& alloy, campaign::Candidate& candidate, Plan& plan) const;

  const Settings& settings_;
  chem::Tables tables_;
  chem::RuleLimits limits_;
  calphad::Rule rule_;
  Cells cells_;
  std::unique_ptr<PhaseEngine> phase_engine_;
  std::unique_ptr<ForceEngine> force_engine_;
};

}  // namespace hteflow::studies::alloys
