#pragma once

#include "hteflow/base/settings.hpp"
#include "hteflow/campaign/study.hpp"

/// Which candidates and columns a review learns from.
namespace hteflow::studies::alloys {

/// What a computed row has besides the elastic constants and what follows from them.
std::vector<std::string> cell_properties();

/// Is it held, or only predicted, so that an active campaign may still compute it?
bool is_open_to_choice(const campaign::Candidate& candidate);

/// What the inputs of training and choosing start with. A member is absent where it would change
/// nothing for a campaign that was stored before it existed, so that the task keeps its identity.
Json learning_input(const Settings& settings, const std::vector<campaign::Candidate>& candidates);

}  // namespace hteflow::studies::alloys
