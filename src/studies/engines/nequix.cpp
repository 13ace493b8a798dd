#include "hteflow/studies/force_engine.hpp"

namespace hteflow::studies {

EngineKind<ForceEngine> nequix_potential() {
  return {.name = "nequix",
          .make = [](const Settings&, const Scope&) -> std::unique_ptr<ForceEngine> {
            throw InputError("this build has no nequix engine");
          }};
}

}  // namespace hteflow::studies
