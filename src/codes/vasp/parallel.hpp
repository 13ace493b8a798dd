#pragma once

#include "hteflow/codes/deck.hpp"

/// The INCAR tags that share the work among the cores, and leave the numbers alone.
namespace hteflow::codes::vasp {

bool is_parallel_tag(std::string_view tag);

/// Those of a run on so many ranks. Any among `tags`, the user's and the template's, come first.
Tags lay_out(Tags tags, const Deck& deck, int ranks);

}  // namespace hteflow::codes::vasp
