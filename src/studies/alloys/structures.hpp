#pragma once

#include <map>

#include "hteflow/base/settings.hpp"
#include "hteflow/crystal/structure.hpp"

/// The cells that a workflow brings in files.
namespace hteflow::studies::alloys {

inline constexpr auto kStructuresKey = "candidates.structures";

struct OwnStructure {
  std::string source;       ///< the file as the workflow names it, and which of several frames
  crystal::Structure cell;  ///< right-handed, with the atoms of each element together
};

/// By the candidate's name, FORMULA@TAG, whose tag is a digest of the cell.
using OwnStructures = std::map<std::string, OwnStructure>;

/// Throws InputError for a file that holds no periodic cell of a solid.
OwnStructures read_structures(const Settings& settings);

}  // namespace hteflow::studies::alloys
