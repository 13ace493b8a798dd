#pragma once

#include "potential_engine.hpp"

namespace hteflow::studies {

/// A potential that hteflow evaluates itself, from a file of parameters.
struct NativePotential {
  PotentialEngine::Traits traits;
  std::string sort;  ///< as in "interatomic potential"
  std::string name;
  bool only_bcc_metals = false;
  /// The contents of its file. Throws InputError if that is missing.
  std::function<std::string()> read;
  std::function<std::unique_ptr<atomistic::Potential>(const std::string& contents)> parse;
};

std::unique_ptr<ForceEngine> make_native_engine(NativePotential source, const Settings& settings,
                                                Scope scope);

}  // namespace hteflow::studies
