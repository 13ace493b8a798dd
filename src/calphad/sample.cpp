#include "hteflow/calphad/sample.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "hteflow/base/text.hpp"

namespace hteflow::calphad {
namespace {

/// Stored curves stay within this of every computed fraction.
constexpr double kCurveTolerance = 0.003;

struct Naming {
  Structure structure;
  std::string_view words;
};

/// A name has a structure when all its words, the neutral ones aside, are in one of these lists.
constexpr auto kNamings = std::to_array<Naming>({
    {Structure::liquid, " IONIC "},
    {Structure::gas, " GAS "},
    {Structure::bcc, " BCC A2 B2 BCC2 "},
    {Structure::fcc, " FCC A1 L12 FCC2 "},
    {Structure::hcp, " HCP A3 ZN "},
});
constexpr std::string_view kNeutralWords = " 2SL 4SL DIS DISORD ORD ";

bool listed(std::string_view list, std::string_view word) {
  for (std::size_t at = list.find(word); !word.empty() && at != std::string_view::npos;
       at = list.find(word, at + 1)) {
    if (at > 0 && list[at - 1] == ' ' && list.substr(at + word.size()).starts_with(' '))
      return true;
  }
  return false;
}

using Curves = std::map<std::string, std::vector<double>>;

/// Whether straight lines from sample `from` to sample `to` stand for those between.
bool straight(const std::vector<Sample>& samples, const Curves& curves, std::size_t from,
              std::size_t to) {
  for (const auto& [name, curve] : curves) {
    for (std::size_t i = from + 1; i < to; ++i) {
      const double along =
          (samples[i].T_K - samples[from].T_K) / (samples[to].T_K - samples[from].T_K);
      const double line = std::lerp(curve[from], curve[to], along);
      if (std::abs(line - curve[i]) > kCurveTolerance || (line > 0) != (curve[i] > 0)) return false;
    }
  }
  return true;
}

}  // namespace

Structure structure_named(std::string_view phase) {
  auto words = split(phase.substr(0, phase.find_first_of("#:")), '_');
  // A liquid may be named for what it holds, as LIQUID_RENB or OXIDE_LIQ.
  const auto says_liquid = [](std::string_view word) {
    return word.starts_with("LIQUID") || word == "LIQ";
  };
  if (std::ranges::any_of(words, says_liquid)) return Structure::liquid;
  std::erase_if(words, [](std::string_view word) { return listed(kNeutralWords, word); });
  for (const Naming& naming : kNamings) {
    const auto fits = [&](std::string_view word) { return listed(naming.words, word); };
    if (!words.empty() && std::ranges::all_of(words, fits)) return naming.structure;
  }
  return Structure::other;
}

bool is_ordered(const std::vector<SiteFraction>& sites) {
  std::vector<std::size_t> substitutional;
  for (const SiteFraction& site : sites) {
    if (std::ranges::count(substitutional, site.sublattice) == 0 &&
        !listed(" VA B C H N O ", site.species)) {
      substitutional.push_back(site.sublattice);
    }
  }
  if (substitutional.size() < 2) return false;
  for (const SiteFraction& site : sites) {
    if (std::ranges::count(substitutional, site.sublattice) == 0) continue;
    for (const std::size_t other : substitutional) {
      const auto match = std::ranges::find_if(sites, [&](const SiteFraction& each) {
        return each.sublattice == other && each.species == site.species;
      });
      if (site.fraction - (match == sites.end() ? 0 : match->fraction) > kOrderThreshold)
        return true;
    }
  }
  return false;
}

bool Sample::has_fluid() const {
  return std::ranges::any_of(phases,
                             [](const PhaseAmount& phase) { return is_fluid(phase.structure); });
}

bool Sample::has_solid() const {
  return std::ranges::any_of(phases,
                             [](const PhaseAmount& phase) { return !is_fluid(phase.structure); });
}

std::vector<std::string> Sample::names() const {
  std::vector<std::string> result;
  result.reserve(phases.size());
  for (const PhaseAmount& phase : phases) result.push_back(phase.name);
  std::ranges::sort(result);
  return result;
}

void to_json(Json& json, const Sample& sample) {
  json = {{"T_K", sample.T_K}, {"phases", Json::array()}};
  for (const PhaseAmount& phase : sample.phases) {
    Json entry = {
        {"name", phase.name}, {"structure", phase.structure}, {"fraction", phase.fraction}};
    if (phase.ordering_unknown) entry["ordering_unknown"] = true;
    json["phases"].push_back(std::move(entry));
  }
}

void from_json(const Json& json, Sample& sample) {
  sample = {json.at("T_K").get<double>()};
  for (const Json& entry : json.at("phases")) {
    sample.phases.push_back(
        {entry.at("name").get<std::string>(), entry.at("structure").get<Structure>(),
         entry.at("fraction").get<double>(), entry.contains("ordering_unknown")});
  }
}

Json fractions_json(std::vector<Sample> samples) {
  std::ranges::sort(samples, {}, &Sample::T_K);
  Curves curves;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    // Numbering the sets of a phase by size keeps each curve continuous.
    std::ranges::stable_sort(samples[i].phases, std::greater{}, &PhaseAmount::fraction);
    std::map<std::string, int> sets;
    for (const PhaseAmount& phase : samples[i].phases) {
      const int number = ++sets[phase.name];
      const std::string name = number == 1 ? phase.name : phase.name + "#" + std::to_string(number);
      curves.try_emplace(name, samples.size()).first->second[i] = phase.fraction;
    }
  }
  Json result = {{"version", 1}, {"T_K", Json::array()}, {"phases", Json::object()}};
  std::size_t kept = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (i > 0 && i + 1 < samples.size() && straight(samples, curves, kept, i + 1)) continue;
    kept = i;
    result["T_K"].push_back(std::round(samples[i].T_K * 100) / 100);
    for (const auto& [name, curve] : curves) {
      result["phases"][name].push_back(curve[i] == 0 ? Json(0)
                                                     : Json(std::round(curve[i] * 1000) / 1000));
    }
  }
  return result;
}

}  // namespace hteflow::calphad
