#include "hteflow/studies/force_engine.hpp"

namespace hteflow::studies {

EngineKind<ForceEngine> vasp_engine() {
  return {.name = "vasp",
          .make = [](const Settings&, const Scope&) -> std::unique_ptr<ForceEngine> {
            throw InputError("this build has no vasp engine");
          }};
}

}  // namespace hteflow::studies
