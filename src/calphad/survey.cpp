#include "hteflow/calphad/survey.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "hteflow/base/error.hpp"
#include "hteflow/base/units.hpp"

namespace hteflow::calphad {
namespace {

constexpr double kColdestK = units::kZeroCelsiusK;
/// Temperatures are whole thousandths of a kelvin, which survive being printed and read back.
constexpr double kGrainK = 1e-3;

double to_grain(double T_K) { return std::round(T_K * 1000) / 1000; }

}  // namespace

void Survey::add(Sample sample) {
  const double T_K = sample.T_K;
  samples_.insert_or_assign(T_K, std::move(sample));
}

std::vector<Sample> Survey::samples() const {
  std::vector<Sample> result;
  result.reserve(samples_.size());
  for (const auto& entry : samples_) result.push_back(entry.second);
  return result;
}

Survey::Brackets Survey::brackets() const {
  const auto coldest = samples_.lower_bound(kColdestK - kGrainK);
  const auto ending_at = [&](auto above) {
    return Bracket{above == coldest ? nullptr : &std::prev(above)->second,
                   above == samples_.end() ? nullptr : &above->second};
  };
  auto at = std::find_if(coldest, samples_.end(),
                         [](const auto& each) { return each.second.has_fluid(); });
  const auto molten =
      std::find_if(at, samples_.end(), [](const auto& each) { return !each.second.has_solid(); });
  Brackets result{ending_at(at), ending_at(molten)};
  if (!result.solidus.below || !result.solidus.above) return result;
  const Structure solid = result.solidus.below->phases[0].structure;
  if (!is_lattice(solid) || !result.solidus.below->only(solid)) return result;
  while (at != coldest && std::prev(at)->second.only(solid)) --at;
  result.single = ending_at(at);
  return result;
}

bool Survey::has_sample_near(double T_K, double tolerance_K) const {
  const auto next = samples_.lower_bound(T_K - tolerance_K);
  return next != samples_.end() && next->first <= T_K + tolerance_K;
}

void Survey::want(double T_K, double tolerance_K, std::set<double>& result) const {
  if (has_sample_near(T_K, tolerance_K)) return;
  for (const double shift : {0.0, 0.4, -0.4, 0.8}) {
    const double nearby = to_grain(T_K + shift * tolerance_K);
    const auto failure = failed_.lower_bound(nearby - kGrainK / 2);
    if (failure != failed_.end() && *failure < nearby + kGrainK / 2) continue;
    result.insert(nearby);
    return;
  }
}

std::vector<double> Survey::wanted() const {
  const Brackets found = brackets();
  std::set<double> result;
  want(kColdestK, pace_.resolution_K, result);
  const double top_K = found.liquidus.above ? found.liquidus.above->T_K : pace_.top_K;
  for (int i = 1; kColdestK + i * pace_.step_K <= top_K; ++i) {
    want(kColdestK + i * pace_.step_K, 0.49 * pace_.step_K, result);
  }
  if (rule_.window) {
    want(rule_.window->from_K, kGrainK, result);
    want(rule_.window->to_K, kGrainK, result);
  }
  for (const Bracket& bracket : {found.solidus, found.liquidus, found.single.value_or(Bracket{})}) {
    if (!bracket.below || !bracket.above) continue;
    const double width_K = bracket.above->T_K - bracket.below->T_K;
    const int pieces = static_cast<int>(
        std::min<double>(pace_.divisions, std::ceil((width_K - 2 * kGrainK) / pace_.resolution_K)));
    for (int i = 1; i < pieces; ++i) {
      want(bracket.below->T_K + i * width_K / pieces, 0.49 * width_K / pieces, result);
    }
  }
  return {result.begin(), result.end()};
}

std::optional<double> Survey::locate(const Bracket& bracket, const char* what) const {
  const double from_K = bracket.below ? bracket.below->T_K : kColdestK;
  const double to_K = bracket.above ? bracket.above->T_K : pace_.top_K;
  if (to_K - from_K > (bracket.above ? pace_.resolution_K + 2 * kGrainK : 1.5 * pace_.step_K)) {
    throw Failure("calphad_unresolved",
                  "the {} is unknown: no equilibrium between {:.1f} and {:.1f} K", what, from_K,
                  to_K);
  }
  if (!bracket.below || !bracket.above) return std::nullopt;
  return std::round((from_K + to_K) * 50) / 100;
}

void Survey::require_covered(double from_K, double to_K) const {
  for (int i = 0; from_K + i * pace_.step_K <= to_K; ++i) {
    if (has_sample_near(from_K + i * pace_.step_K, pace_.step_K)) continue;
    throw Failure("calphad_unresolved", "no equilibrium within {} K of {:.0f} K", pace_.step_K,
                  from_K + i * pace_.step_K);
  }
}

Transitions Survey::transitions() const {
  const Brackets found = brackets();
  Transitions result{.rule = rule_};
  result.solidus_K = locate(found.solidus, "solidus");
  result.liquidus_K = locate(found.liquidus, "liquidus");
  const auto note_ordering = [&](const Sample& sample) {
    result.ordering_unknown = result.ordering_unknown || sample.phases[0].ordering_unknown;
  };
  if (result.solidus_K) result.phases_below_solidus = found.solidus.below->names();
  if (found.single) {
    result.solid = found.solidus.below->phases[0].structure;
    result.lowest_single_K =
        locate(*found.single, "lower limit of the single phase").value_or(kColdestK);
    require_covered(*result.lowest_single_K, *result.solidus_K);
    note_ordering(*found.solidus.below);
    note_ordering(*found.single->above);
  }
  if (!rule_.window) return result;

  const auto [from_K, to_K] = *rule_.window;
  const auto end = samples_.upper_bound(to_K + kGrainK);
  for (auto at = samples_.lower_bound(from_K - kGrainK); at != end; ++at) {
    if (!at->second.only(rule_.target)) {
      result.window_breach = at->second;
      return result;
    }
    note_ordering(at->second);
  }
  if (!has_sample_near(from_K, kGrainK) || !has_sample_near(to_K, kGrainK)) {
    throw Failure("calphad_unresolved", "no equilibrium at an end of the window, {} to {} K",
                  from_K, to_K);
  }
  require_covered(from_K, to_K);
  return result;
}

}  // namespace hteflow::calphad
