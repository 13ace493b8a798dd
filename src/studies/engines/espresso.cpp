#include "hteflow/studies/force_engine.hpp"

namespace hteflow::studies {

EngineKind<ForceEngine> espresso_engine() {
  return {.name = "espresso",
          .make = [](const Settings&, const Scope&) -> std::unique_ptr<ForceEngine> {
            throw InputError("this build has no espresso engine");
          }};
}

}  // namespace hteflow::studies
