#pragma once

#include "hteflow/base/settings.hpp"

/// Curves that a campaign does not store. They are computed again from the files that it keeps, and
/// left out where they would not agree with the candidate's row.
namespace hteflow::report {

/// `temperatures_K`, and `curves` by name for the rows with a strength. Each has `MPa` and
/// `std_MPa` at the first of those temperatures, up to its solidus; `tested`, the first and last
/// index at which that is no extrapolation, if there is one; and `measured`, a list of [K, MPa,
/// source] for this very alloy, if the model holds any.
Json strength_curves(const Settings& workflow, std::vector<const Json*> rows);

/// By name, for the best `most` of the rows with a freezing range: a list of [K, fraction of solid,
/// the solids that form], thinned for drawing.
Json scheil_paths(const Settings& workflow, std::vector<const Json*> rows, int most);

}  // namespace hteflow::report
