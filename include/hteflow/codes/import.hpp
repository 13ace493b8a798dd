#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hteflow/base/files.hpp"
#include "hteflow/base/json.hpp"

namespace hteflow::codes {

/// One cell's result, from a run or a strain set that was made elsewhere.
struct Imported {
  std::string name;    ///< "FORMULA@TAG", the same whenever the same runs are read
  Json row;            ///< elastic::export_fields with `engine` and `engine_settings`
  std::string frames;  ///< extended XYZ
};

/// The outputs of either program that `path` is or, as a folder, holds at any depth.
std::vector<fs::path> find_outputs(const fs::path& path, std::size_t most = SIZE_MAX);

/// Runs on strained copies of one cell form a set, and each run that printed a tensor stands alone.
/// Throws InputError for a bad run that no good one replaces, and for a set that lacks a strain or
/// mixes settings.
std::vector<Imported> import_runs(const std::vector<fs::path>& files);

}  // namespace hteflow::codes
