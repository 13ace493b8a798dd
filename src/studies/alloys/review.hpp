#pragma once

#include "hteflow/base/settings.hpp"
#include "hteflow/campaign/study.hpp"

/// The last stage of the alloy study: learning from the dataset, and choosing what to compute.
namespace hteflow::studies::alloys {

/// The workflow keys of this stage.
Keys review_keys();
/// Throws InputError for values of those keys that would waste the campaign.
void validate_review(const Settings& settings);

/// Whether an alloy that has passed CALPHAD is held until a review gives it one of the facts
/// {"verdict": {"compute": true}} or {"verdict": {"predicted": fields for its row}}. Such a
/// candidate has `atoms` in its row and the cost of computing it in its forecast. With `refine`,
/// only followers are held. When a setting changes, the review is called again; the facts that
/// reviews gave stay unless Study::grounds has changed.
bool holds_candidates(const Settings& settings);

/// The summary has `scores`: a line per target with `target`, `model`, `mae`, `rmse` and `r2`; or
/// `note`, which says why nothing was trained. An active campaign adds `active`. The files are
/// model.json and parity.json, which holds learn::Training::parity.
campaign::Review review(const Settings& settings,
                        const std::vector<campaign::Candidate>& candidates, campaign::Plan& plan);

/// Does a task of `review`. Their kinds start with "learn.".
Json run_review_task(const Settings& settings, const campaign::Task& task);

}  // namespace hteflow::studies::alloys
