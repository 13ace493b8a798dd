#pragma once

#include "hteflow/elastic/protocol.hpp"

namespace hteflow::elastic {

/// `measure` for a relaxer that stops short of each minimum. Its frames have the positions that it
/// predicts for the minimum, with the forces and stress of its last point. The stresses are
/// corrected for those forces, which leaves an error of second order in them.
///
/// With `one_sided`, the strains of one_sided.hpp come first, and their opposites follow only if
/// the six do not agree with each other.
std::optional<Measurement> measure_extrapolated(const crystal::Structure& ideal,
                                                const Options& options, bool one_sided,
                                                Relaxer& relaxer);

}  // namespace hteflow::elastic
