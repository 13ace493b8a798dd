#include "hteflow/studies/phase_engine.hpp"

namespace hteflow::studies {

EngineKind<PhaseEngine> thermocalc_engine() {
  return {.name = "thermocalc",
          .make = [](const Settings&, const Scope&) -> std::unique_ptr<PhaseEngine> {
            throw InputError("this build has no thermocalc engine");
          }};
}

}  // namespace hteflow::studies
