#include "hteflow/atomistic/nequix.hpp"

#include "../native_potential.hpp"

namespace hteflow::studies {
namespace {

constexpr auto kNequixWeightsKey = "nequix.weights";

std::unique_ptr<ForceEngine> make_nequix(const Settings& settings, const Scope& scope) {
  NativePotential source{.traits = {.engine = "nequix", .seconds_per_atom = 3e-4},
                         .sort = "machine-learned potential",
                         .name = std::string(atomistic::kNequixModel)};
  if (scope.oxides) source.traits.convergence = PotentialEngine::kForOxides;
  source.read = [&settings] {
    return atomistic::read_nequix(settings.has(kNequixWeightsKey) ? settings.path(kNequixWeightsKey)
                                                                  : atomistic::nequix_cache());
  };
  source.parse = [](const std::string& weights) {
    return atomistic::load_nequix(weights, "nequix");
  };
  return make_native_engine(std::move(source), settings, scope);
}

}  // namespace

EngineKind<ForceEngine> nequix_potential() {
  return {
      .name = "nequix",
      .keys = {{kNequixWeightsKey, Key::Type::file, nullptr,
                "A copy of nequix-oam-1-pft.nqx, instead of that of `hteflow download nequix`"}},
      .make = make_nequix,
      .credit = {"Nequix potential, not DFT",
                 "the machine-learned potential Nequix",
                 {"koker2025", "koker2026"}}};
}

}  // namespace hteflow::studies
