#include "hteflow/studies/engines.hpp"

namespace hteflow::studies {

// Each is defined in the folder of its name.
// NOLINTBEGIN(readability-redundant-declaration): it is so only in a unity build
EngineKind<ForceEngine> builtin_potential();
EngineKind<ForceEngine> vasp_engine();
EngineKind<ForceEngine> espresso_engine();
EngineKind<ForceEngine> nequix_potential();
EngineKind<ForceEngine> ase_engine();
// NOLINTEND(readability-redundant-declaration)

const std::vector<EngineKind<ForceEngine>>& force_engines() {
  static const std::vector kinds = {builtin_potential(), vasp_engine(), espresso_engine(),
                                    nequix_potential(), ase_engine()};
  return kinds;
}

const std::vector<EngineKind<PhaseEngine>>& phase_engines() {
  static const std::vector kinds = {builtin_phases(), thermocalc_engine()};
  return kinds;
}

Credit credit_of(const std::string& engine) {
  if (engine == kPredictedEngine) return {"Predicted by a model", "a model"};
  const auto found = std::ranges::find(force_engines(), engine, &EngineKind<ForceEngine>::name);
  return found == force_engines().end() ? Credit{engine, engine} : found->credit;
}

}  // namespace hteflow::studies
