#include "../native_potential.hpp"

namespace hteflow::studies {

EngineKind<ForceEngine> builtin_potential() {
  static constexpr auto kFile = "db/refractory10.pot";
  return {
      .name = "builtin",
      .make =
          [](const Settings& settings, const Scope& scope) {
            return make_native_engine(
                {.traits = {.engine = "builtin", .energy_kind = "mixing", .seconds_per_atom = 4e-6},
                 .sort = "interatomic potential",
                 .name = "refractory10",
                 .only_bcc_metals = true,
                 .read = [&settings] { return settings.resource(kFile); },
                 .parse =
                     [](const std::string& text) {
                       return atomistic::load_refractory10(text, kFile);
                     }},
                settings, scope);
          },
      .credit = {"Built-in potential, not DFT", "the built-in potential"}};
}

}  // namespace hteflow::studies
