#include "hteflow/studies/engines.hpp"

namespace hteflow::studies {

const std::vector<EngineKind<ForceEngine>>& force_engines() {
  static const std::vector kinds = {builtin_potential(), vasp_engine(), espresso_engine(),
                                    nequix_potential()};
  return kinds;
}

const std::vector<EngineKind<PhaseEngine>>& phase_engines() {
  static const std::vector kinds = {builtin_phases(), thermocalc_engine()};
  return kinds;
}

}  // namespace hteflow::studies
