// Measures tensors with Nequix in the place of DFT, for bench/dft-cost. Each line of standard input
// holds a formula and the atoms of its SQS, and is answered with a row of JSON.

#include <iostream>
#include <map>

#include "hteflow/atomistic/nequix.hpp"
#include "hteflow/atomistic/relax.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/base/resources.hpp"
#include "hteflow/crystal/sqs.hpp"
#include "hteflow/elastic/guided.hpp"

namespace hteflow {
namespace {

/// The tolerances of the DFT engines.
constexpr atomistic::Convergence kAsDft{.force_eV_A = 0.005, .stress_GPa = 0.1};
constexpr atomistic::Convergence kTight{.force_eV_A = 5e-4, .stress_GPa = 5e-3};

/// Like a DFT program, it carries nothing over from one run to the next.
class ColdRelaxer final : public crystal::Relaxer {
 public:
  explicit ColdRelaxer(const atomistic::Potential& potential) : potential_(&potential) {}

  std::optional<crystal::Relaxed> relax(const crystal::Request& request) override {
    return atomistic::PotentialRelaxer(*potential_, kAsDft).relax(request);
  }

 private:
  const atomistic::Potential* potential_;
};

/// Two relaxations of the cell, then four sizes of each of the six strains.
elastic::Measurement measure_as_atomate2(const crystal::Structure& ideal, ColdRelaxer& relaxer) {
  int evaluations = 0;
  const auto relax = [&](const crystal::Structure& start, crystal::Freedom free) {
    const crystal::Relaxed relaxed = *relaxer.relax({"atomate2", start, free});
    evaluations += relaxed.evaluations;
    return relaxed.frame;
  };
  const crystal::Frame reference =
      relax(relax(ideal, crystal::Freedom::cell).structure, crystal::Freedom::cell);
  std::vector<crystal::Frame> strained;
  for (int direction = 0; direction < 6; ++direction) {
    for (const double size : {-0.01, -0.005, 0.005, 0.01}) {
      const Eigen::Matrix3d f = elastic::stretch(size * crystal::Voigt::Unit(direction));
      strained.push_back(relax(reference.structure.deformed(f), crystal::Freedom::ions));
    }
  }
  elastic::Measurement measurement =
      elastic::imported(reference, elastic::fit_strains(reference, strained));
  measurement.evaluations = evaluations;
  return measurement;
}

Json measure_by(std::string_view protocol, const crystal::Structure& ideal,
                const atomistic::Potential& expensive, const atomistic::Potential& cheap) {
  // No protocol gains from symmetry here, as atomate2's does not.
  const elastic::Options options{.free_shape = true, .use_symmetry = false};
  ColdRelaxer cold(expensive);
  if (protocol == "atomate2") return elastic::export_fields(measure_as_atomate2(ideal, cold));
  if (protocol == "tight") {
    atomistic::PotentialRelaxer relaxer(expensive, kTight);
    return elastic::export_fields(*elastic::measure(ideal, options, relaxer));
  }
  if (protocol != "guided" && protocol != "two-sided")
    throw InputError("'{}' is none of guided, two-sided, atomate2 and tight", protocol);
  atomistic::PotentialRelaxer relaxer(cheap);
  elastic::Guide guide(relaxer);
  const auto advisor = [&](const Json& question, const std::string& /*label*/) {
    return std::optional<Json>(std::in_place, guide.advise(question));
  };
  const elastic::Guided guided = *elastic::measure_guided(
      ideal, options, {kAsDft.stress_GPa, protocol == "guided"}, cold, advisor);
  Json row = elastic::export_fields(guided.measurement);
  elastic::add_guided_fields(row, guided);
  return row;
}

void count_evaluations(const std::vector<std::string>& arguments) {
  if (arguments.empty() || arguments.size() > 2)
    throw InputError("usage: count_evaluations PROTOCOL [WEIGHTS] < CELLS");
  const fs::path weights =
      arguments.size() == 2 ? fs::path(arguments[1]) : atomistic::nequix_cache();
  const auto expensive = atomistic::load_nequix(atomistic::read_nequix(weights), weights.string());
  const auto cheap = atomistic::load_refractory10(resource("db/refractory10.pot"), "built-in");

  std::map<std::pair<std::vector<std::int64_t>, int>, crystal::Sqs> cells;
  std::string formula;
  while (std::cin >> formula) {
    int atoms = 0;
    if (!(std::cin >> atoms)) throw InputError("{} lacks its number of atoms", formula);
    const auto alloy = chem::Composition::parse(formula);
    const auto ratios = crystal::ratios_of(alloy);
    const auto [cell, is_new] = cells.try_emplace({ratios, atoms});
    if (is_new) cell->second = crystal::search_sqs(ratios, atoms, 1);
    const crystal::Structure ideal =
        crystal::decorate(cell->second, alloy, crystal::starting_volume_A3(alloy));
    Json row = measure_by(arguments[0], ideal, *expensive, *cheap);
    row["formula"] = formula;
    std::cout << dump(row) << '\n';
  }
}

}  // namespace
}  // namespace hteflow

int main(int argc, char** argv) {
  try {
    hteflow::count_evaluations({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "count_evaluations: " << error.what() << '\n';
    return 1;
  }
}
