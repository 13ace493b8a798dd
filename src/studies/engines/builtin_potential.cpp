#include "hteflow/studies/force_engine.hpp"

namespace hteflow::studies {

EngineKind<ForceEngine> builtin_potential() {
  return {.name = "builtin",
          .make = [](const Settings&, const Scope&) -> std::unique_ptr<ForceEngine> {
            throw InputError("this build has no builtin engine");
          }};
}

}  // namespace hteflow::studies
