#pragma once

#include <vector>

#include "hteflow/studies/pyrochlores.hpp"

namespace hteflow::studies::pyrochlores {

/// The relaxed cells of one compound that are known so far.
struct States {
  std::optional<crystal::Frame> ordered;
  std::vector<crystal::Frame> disordered;
  std::vector<Glass> glasses;
};

/// Adds the dataset's computed columns to a row, null where a state is missing, and its flags.
void add_state_fields(const Compound& compound, const States& states, Json& row);

}  // namespace hteflow::studies::pyrochlores
