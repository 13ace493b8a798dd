#include "hteflow/codes/thermocalc/point.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "hteflow/base/text.hpp"

namespace hteflow::codes::thermocalc {
namespace {

constexpr double kSumTolerance = 1e-5;
constexpr double kBalanceTolerance = 1e-4;
constexpr double kPrintedPrecision = 2e-7;
constexpr int kMaxFormulaAtoms = 10000;

struct PrintedSet {
  double amount = 0;
  std::map<std::string, double> composition;
  std::vector<calphad::SiteFraction> sites;
};

/// What stands between the brackets of `variable`(...), split at commas; nothing for other names.
std::vector<std::string_view> arguments_of(std::string_view name, std::string_view variable) {
  if (name.substr(0, name.find('(')) != variable || !name.ends_with(')')) return {};
  return split(name.substr(variable.size() + 1, name.size() - variable.size() - 2), ',');
}

/// By phase name and set number. A name without a number is set 1.
std::map<std::string, PrintedSet> sets_of(const Record& record) {
  std::map<std::string, PrintedSet> sets;
  const auto set = [&](std::string_view name) -> PrintedSet& {
    return sets[std::string(name) + (contains(name, "#") ? "" : "#1")];
  };
  for (const auto& [name, number] : record.values) {
    if (const auto amount = arguments_of(name, "NP"); amount.size() == 1) {
      set(amount[0]).amount = number;
    } else if (const auto share = arguments_of(name, "X"); share.size() == 2) {
      set(share[0]).composition[std::string(share[1])] = number;
    } else if (const auto site = arguments_of(name, "Y"); site.size() == 2) {
      const auto parts = split(site[1], '#');
      const std::size_t sublattice = parts.size() > 1 ? parse_integer(parts[1]).value_or(1) : 1;
      set(site[0]).sites.push_back({sublattice - 1, std::string(parts[0]), number});
    }
  }
  std::erase_if(sets, [](const auto& each) { return each.second.amount == 0; });
  return sets;
}

/// One phase describes both the disordered and the ordered state; only site fractions tell which.
calphad::PhaseAmount classify(std::string_view numbered, const PrintedSet& set, bool trust_sites) {
  const std::string name(numbered.substr(0, numbered.find('#')));
  calphad::PhaseAmount result{name, calphad::structure_named(name), set.amount};
  if (!calphad::is_lattice(result.structure)) return result;
  if (!trust_sites || set.sites.empty()) {
    result.ordering_unknown = contains(name, "B2") || contains(name, "L12") ||
                              contains(name, "SL") || contains(name, "CC2");
  } else if (calphad::is_ordered(set.sites)) {
    result.name += " (ordered)";
    result.structure = calphad::Structure::other;
  }
  return result;
}

/// Empty if the sets are the whole alloy.
std::string imbalance(const Record& record, const std::map<std::string, PrintedSet>& sets,
                      const chem::Composition& alloy) {
  double sum = 0;
  std::map<std::string, double> held;
  for (const auto& [name, set] : sets) {
    if (set.amount < 0) return fmt::format("the amount of {} is negative", name);
    sum += set.amount;
    for (const auto& [element, fraction] : set.composition) held[element] += set.amount * fraction;
  }
  if (std::abs(sum - 1) > kSumTolerance)
    return fmt::format("the phase amounts add up to {:g}", sum);
  for (const std::string& element : alloy.elements()) {
    const std::string name = to_upper(element);
    const double wanted = alloy.fraction(element);
    if (std::abs(record.find("X(" + name + ")").value_or(wanted) - wanted) > kSumTolerance ||
        std::abs(held[name] - wanted) > kBalanceTolerance) {
      return fmt::format("the phases do not hold the {} of {}", element, alloy.formula());
    }
  }
  return {};
}

}  // namespace

bool is_complete(const Record& record) {
  return record.values.front().name == "T" && record.values.back().name == "P";
}

std::optional<chem::Composition> alloy_of(const Record& record) {
  std::map<std::string, double> fractions;
  for (const auto& [name, number] : record.values) {
    const auto element = arguments_of(name, "X");
    if (element.size() != 1 || element[0].empty() || number <= 0 || number > 1) continue;
    const std::string symbol = element[0][0] + to_lower(element[0].substr(1));
    if (chem::atomic_number(symbol) != 0) fractions[symbol] = number;
  }
  for (int atoms = 1; atoms <= kMaxFormulaAtoms && !fractions.empty(); ++atoms) {
    std::vector<chem::Composition::Part> parts;
    std::int64_t sum = 0;
    for (const auto& [symbol, fraction] : fractions) {
      const std::int64_t count = std::llround(fraction * atoms);
      if (std::abs(static_cast<double>(count) / atoms - fraction) > kPrintedPrecision) break;
      parts.push_back({symbol, count});
      sum += count;
    }
    if (parts.size() == fractions.size() && sum == atoms) return chem::Composition(parts);
  }
  return std::nullopt;
}

Point judge_point(const Record& record, const chem::Composition& alloy) {
  if (!record.error.empty()) return {std::nullopt, record.error};
  if (!is_complete(record)) return {std::nullopt, "its output is incomplete"};
  const auto sets = sets_of(record);
  if (std::string why = imbalance(record, sets, alloy); !why.empty()) return {std::nullopt, why};
  // With amounts and compositions all there, an inner error can only be that of the site fractions.
  calphad::Sample sample{record.values.front().number};
  for (const auto& [name, set] : sets)
    sample.phases.push_back(classify(name, set, record.inner_error.empty()));
  return {std::move(sample)};
}

}  // namespace hteflow::codes::thermocalc
