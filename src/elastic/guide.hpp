#pragma once

#include "hteflow/crystal/structure.hpp"

/// What the guide, which answers `advise`, shares with `measure_guided`, which asks it.
namespace hteflow::elastic {

/// Part of every question, so that stored advice of another method is not taken for this one's.
constexpr int kAdviceFormat = 2;
/// A question that has this member asks for no tensor, but for one relaxation with that freedom.
constexpr auto kOnlyRelaxKey = "only_relax";

/// Without the drift that a DFT program leaves in the sum of the forces.
inline double largest_force(const crystal::Frame& frame) {
  return crystal::longest(frame.forces.rowwise() - frame.forces.colwise().mean());
}

}  // namespace hteflow::elastic
