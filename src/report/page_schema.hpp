#pragma once

#include <set>
#include <string>

#include "hteflow/base/json.hpp"

namespace hteflow::report {

/// All that the page's scripts know of the dataset, each by name: `columns` as schema::describe has
/// them, with `studied`; the `flags` in `raised`, with their `meaning` and every column that each
/// `spoils`; the labels of the `engines`; and the filter's `vocabulary`.
Json page_schema(const std::set<std::string>& raised);

}  // namespace hteflow::report
