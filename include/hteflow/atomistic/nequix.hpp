#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "hteflow/atomistic/potential.hpp"
#include "hteflow/base/files.hpp"

namespace hteflow::atomistic {

inline constexpr std::string_view kNequixModel = "nequix-oam-1-pft";
inline constexpr std::string_view kNequixUrl =
    "https://raw.githubusercontent.com/atomicarchitects/nequix/"
    "0ffdf881603d2c97f9105c64c3ec2df74dc1c224/models/nequix-oam-1-pft.nqx";

/// The Nequix network for 89 elements, from the contents of its weight file. Energies are total
/// energies at the PBE level. A file of another layout is an InputError that names `source`.
std::unique_ptr<Potential> load_nequix(std::string_view weights, const std::string& source);

/// Where `download_nequix` keeps the weights.
fs::path nequix_cache();

/// The contents of a weight file. InputError if it is missing or is not the published one.
std::string read_nequix(const fs::path& path);

/// Fetches the weights into the cache, which only ever holds the published file, and whole.
/// False if they were there already.
bool download_nequix(const std::string& url);

}  // namespace hteflow::atomistic
