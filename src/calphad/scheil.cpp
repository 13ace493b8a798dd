#include "hteflow/calphad/scheil.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hteflow/base/error.hpp"
#include "hteflow/calphad/equilibrium.hpp"
#include "hteflow/calphad/transitions.hpp"

namespace hteflow::calphad {
namespace {

constexpr double kLastLiquid = 1e-4;
constexpr double kEndOfFreezing = 0.99;
constexpr double kKouFrom = 0.87;
constexpr double kKouTo = 0.94;
/// A step that freezes more of the liquid is halved, down to the shortest. This finds a eutectic.
constexpr double kMostFrozenInAStep = 0.5;
constexpr double kShortestStepK = 0.01;
constexpr double kColdestLiquidK = 100;
/// The liquid keeps this much of an element that the solid has taken, for the solver's sake.
constexpr double kDepletedFraction = 1e-7;

double fluid_fraction(const Equilibrium& found) {
  double sum = 0;
  for (const StablePhase& phase : found.phases)
    sum += is_fluid(phase.structure) ? phase.fraction : 0;
  return sum;
}

/// Of all fluid sets together, as two liquids stay in contact. Empty if there is none.
std::vector<double> fluid_composition(const Equilibrium& found) {
  const double fluid = fluid_fraction(found);
  std::vector<double> result;
  for (const StablePhase& phase : found.phases) {
    if (!is_fluid(phase.structure)) continue;
    result.resize(phase.composition.size());
    for (std::size_t e = 0; e < result.size(); ++e)
      result[e] += phase.composition[e] * phase.fraction / fluid;
  }
  return result;
}

/// The equilibrium of the liquid of `last` at `to_K`, or on the way there if much of it freezes.
Equilibrium cool_liquid(Solver& solver, const Solidification::Step& last, double to_K) {
  std::vector<double> liquid = last.liquid;
  for (double& fraction : liquid) fraction = std::max(fraction, kDepletedFraction);
  const double sum = std::accumulate(liquid.begin(), liquid.end(), 0.0);
  for (double& fraction : liquid) fraction /= sum;

  Equilibrium found = solver.at(to_K, liquid);
  while (1 - fluid_fraction(found) > kMostFrozenInAStep && last.T_K - found.T_K > kShortestStepK)
    found = solver.at(std::midpoint(last.T_K, found.T_K), liquid);
  return found;
}

/// Adds the step in which the remaining liquid comes to the equilibrium `found`.
void set_solid_aside(const Equilibrium& found, Solidification& result) {
  const double remaining = 1 - result.path.back().solid_fraction;
  Solidification::Step step{found.T_K, 1 - remaining * std::min(1.0, fluid_fraction(found))};
  step.liquid = fluid_composition(found);
  for (const StablePhase& phase : found.phases) {
    if (is_fluid(phase.structure)) continue;
    step.forming.push_back(phase.name);
    auto solid = std::ranges::find(result.phases, phase.name, &Solidification::Solid::name);
    if (solid == result.phases.end())
      solid = result.phases.insert(solid, {phase.name, 0, found.T_K});
    solid->fraction += remaining * phase.fraction;
  }
  result.path.push_back(std::move(step));
}

double melting_ends_K(const Database& database, const chem::Composition& alloy) {
  const auto liquidus_K = find_transitions(database, alloy).liquidus_K;
  const auto is_liquid = [](const auto& phase) { return phase.structure == Structure::liquid; };
  if (liquidus_K &&
      std::ranges::any_of(Solver(database, alloy).sample(*liquidus_K + 0.1).phases, is_liquid)) {
    return *liquidus_K;
  }
  throw Failure("calphad", "the selected phases give no liquidus between 273 and 6000 K");
}

}  // namespace

double Solidification::temperature_K(double solid_fraction) const {
  const auto after = std::ranges::lower_bound(path, solid_fraction, {}, &Step::solid_fraction);
  if (after == path.begin()) return after->T_K;
  const Step& before = *std::prev(after);
  if (after == path.end()) return before.T_K;
  return std::lerp(
      before.T_K, after->T_K,
      (solid_fraction - before.solid_fraction) / (after->solid_fraction - before.solid_fraction));
}

void check_scheil_step(double step_K) {
  if (step_K >= kShortestStepK && step_K <= 25) return;
  throw InputError("the step must be from {} to 25 K, not {}", kShortestStepK, step_K);
}

Solidification solidify(const Database& database, const chem::Composition& alloy, double step_K) {
  check_scheil_step(step_K);
  Solidification result{alloy.elements(), melting_ends_K(database, alloy)};
  result.unassessed_pairs = database.unassessed_pairs(result.elements);
  result.estimated_pairs = database.estimated_pairs(result.elements);
  result.path.push_back({result.liquidus_K, 0, {}, alloy.fractions()});

  Solver solver(database, alloy);
  while (1 - result.path.back().solid_fraction >= kLastLiquid) {
    const Solidification::Step& last = result.path.back();
    const double to_K = step_K * (std::ceil(last.T_K / step_K - 1e-6) - 1);
    if (to_K < kColdestLiquidK) {
      if (last.solid_fraction >= kEndOfFreezing) break;
      throw Failure("calphad", "{:.2g} of the alloy is still liquid at {} K",
                    1 - last.solid_fraction, kColdestLiquidK);
    }
    set_solid_aside(cool_liquid(solver, last, to_K), result);
  }
  result.end_K = result.temperature_K(kEndOfFreezing);
  result.kou_K = (result.temperature_K(kKouFrom) - result.temperature_K(kKouTo)) /
                 (std::sqrt(kKouTo) - std::sqrt(kKouFrom));
  return result;
}

void to_json(Json& json, const Solidification& solidification) {
  json = {{"liquidus_K", solidification.liquidus_K},
          {"end_K", solidification.end_K},
          {"freezing_range_K", solidification.freezing_range_K()},
          {"kou_K", solidification.kou_K},
          {"phases", Json::array()},
          {"unassessed_pairs", solidification.unassessed_pairs},
          {"estimated_pairs", solidification.estimated_pairs},
          {"elements", solidification.elements},
          {"path", Json::array()}};
  for (const auto& [name, fraction, first_K] : solidification.phases)
    json["phases"].push_back({{"name", name}, {"fraction", fraction}, {"first_K", first_K}});
  for (const auto& step : solidification.path) {
    Json& entry = json["path"].emplace_back();
    entry["T_K"] = step.T_K;
    entry["solid_fraction"] = step.solid_fraction;
    entry["forming"] = step.forming;
    Json& liquid = entry["liquid"];
    for (std::size_t e = 0; e < step.liquid.size(); ++e)
      liquid[solidification.elements[e]] = step.liquid[e];
  }
}

void from_json(const Json& json, Solidification& solidification) {
  solidification = {};
  json.at("elements").get_to(solidification.elements);
  json.at("liquidus_K").get_to(solidification.liquidus_K);
  json.at("end_K").get_to(solidification.end_K);
  json.at("kou_K").get_to(solidification.kou_K);
  json.at("unassessed_pairs").get_to(solidification.unassessed_pairs);
  solidification.estimated_pairs = json.value("estimated_pairs", std::vector<std::string>());
  for (const Json& entry : json.at("phases")) {
    auto& solid = solidification.phases.emplace_back();
    entry.at("name").get_to(solid.name);
    entry.at("fraction").get_to(solid.fraction);
    entry.at("first_K").get_to(solid.first_K);
  }
  for (const Json& entry : json.at("path")) {
    auto& step = solidification.path.emplace_back();
    entry.at("T_K").get_to(step.T_K);
    entry.at("solid_fraction").get_to(step.solid_fraction);
    entry.at("forming").get_to(step.forming);
    if (entry.at("liquid").is_null()) continue;
    for (const std::string& element : solidification.elements)
      step.liquid.push_back(entry.at("liquid").at(element).get<double>());
  }
}

}  // namespace hteflow::calphad
