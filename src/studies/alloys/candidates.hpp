#pragma once

#include <map>

#include "hteflow/base/settings.hpp"
#include "hteflow/chem/composition.hpp"

/// Which alloys a workflow asks for.
namespace hteflow::studies::alloys {

Keys candidate_keys();

/// Those of the prototypes, the grid, the series, the formulas and the file; each alloy once.
std::vector<chem::Composition> list_alloys(const Settings& settings);

/// Sorted, and each once.
std::vector<std::string> elements_of(const std::vector<chem::Composition>& alloys);

/// By canonical formula, the name under which the formulas or the file first list an alloy, where
/// the two differ. It reads the file, as `list_alloys` does.
std::map<std::string, std::string> written_names(const Settings& settings);

}  // namespace hteflow::studies::alloys
