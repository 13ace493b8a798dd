#include "hteflow/studies/phase_engine.hpp"

namespace hteflow::studies {

EngineKind<PhaseEngine> builtin_phases() {
  return {.name = "builtin",
          .make = [](const Settings&, const Scope&) -> std::unique_ptr<PhaseEngine> {
            throw InputError("this build has no builtin engine");
          }};
}

}  // namespace hteflow::studies
