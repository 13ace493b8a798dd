#pragma once

#include "hteflow/base/settings.hpp"
#include "hteflow/chem/composition.hpp"

/// Which alloys a workflow asks for.
namespace hteflow::studies::alloys {

Keys candidate_keys();

/// Those of `elements` and `prototypes`, then the formulas, then the file's; each alloy once.
std::vector<chem::Composition> list_alloys(const Settings& settings);

}  // namespace hteflow::studies::alloys
