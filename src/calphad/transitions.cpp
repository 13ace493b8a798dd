#include "hteflow/calphad/transitions.hpp"

#include <cmath>

#include "hteflow/base/units.hpp"
#include "hteflow/calphad/equilibrium.hpp"
#include "hteflow/calphad/survey.hpp"

namespace hteflow::calphad {
namespace {

constexpr Pace kSolverPace{25, 6000, 0.05, 2};
constexpr double kPlotStepK = 50;
constexpr double kPlotResolutionK = 2;
constexpr int kMeltingPoints = 6;

/// Adds samples between two until each change of the stable phases is pinned down.
void fill_between(Solver& solver, const Sample& below, const Sample& above,
                  std::vector<Sample>& samples) {
  if (above.T_K - below.T_K <= kPlotResolutionK || below.names() == above.names()) return;
  const Sample middle = solver.sample((below.T_K + above.T_K) / 2);
  fill_between(solver, below, middle, samples);
  samples.push_back(middle);
  fill_between(solver, middle, above, samples);
}

}  // namespace

Transitions find_transitions(const Database& database, const chem::Composition& alloy,
                             const Rule& rule) {
  Solver solver(database, alloy);
  Survey survey(rule, kSolverPace);
  for (auto wanted = survey.wanted(); !wanted.empty(); wanted = survey.wanted()) {
    for (const double T_K : wanted) {
      Sample sample = solver.sample(T_K);
      const bool molten = !sample.has_solid();
      survey.add(std::move(sample));
      if (molten) break;
    }
  }
  Transitions result = survey.transitions();
  result.unassessed_pairs = database.unassessed_pairs(alloy.elements());
  result.estimated_pairs = database.estimated_pairs(alloy.elements());
  return result;
}

Json phase_fractions(const Database& database, const chem::Composition& alloy,
                     const Transitions& transitions) {
  const double top_K = transitions.liquidus_K.value_or(kSolverPace.top_K) + 2 * kPlotStepK;
  std::set<double> temperatures;
  for (int i = 0; units::kZeroCelsiusK + i * kPlotStepK < top_K; ++i) {
    temperatures.insert(units::kZeroCelsiusK + i * kPlotStepK);
  }
  for (int i = 0; i <= kMeltingPoints && transitions.solidus_K && transitions.liquidus_K; ++i) {
    temperatures.insert(std::lerp(*transitions.solidus_K - 0.1, *transitions.liquidus_K + 0.1,
                                  static_cast<double>(i) / kMeltingPoints));
  }
  Solver solver(database, alloy);
  std::vector<Sample> samples;
  for (const double T_K : temperatures) {
    Sample next = solver.sample(T_K);
    if (!samples.empty()) fill_between(solver, Sample(samples.back()), next, samples);
    samples.push_back(std::move(next));
  }
  return fractions_json(std::move(samples));
}

}  // namespace hteflow::calphad
