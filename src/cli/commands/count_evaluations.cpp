#include <map>

#include "hteflow/atomistic/nequix.hpp"
#include "hteflow/atomistic/relax.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/base/resources.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/crystal/sqs.hpp"
#include "hteflow/elastic/guided.hpp"

namespace hteflow::cli {
namespace {

/// The tolerances of the DFT engines.
constexpr atomistic::Convergence kAsDft{.force_eV_A = 0.005, .stress_GPa = 0.1};
constexpr atomistic::Convergence kTight{.force_eV_A = 5e-4, .stress_GPa = 5e-3};

/// Like a DFT program, it carries nothing over from one run to the next.
class ColdRelaxer final : public elastic::Relaxer {
 public:
  explicit ColdRelaxer(const atomistic::Potential& potential) : potential_(&potential) {}

  std::optional<elastic::Relaxed> relax(const elastic::Request& request) override {
    return atomistic::PotentialRelaxer(*potential_, kAsDft).relax(request);
  }

 private:
  const atomistic::Potential* potential_;
};

/// Two relaxations of the cell, then four sizes of each of the six strains.
elastic::Measurement measure_as_atomate2(const crystal::Structure& ideal, ColdRelaxer& relaxer) {
  int evaluations = 0;
  const auto relax = [&](const crystal::Structure& start, elastic::Freedom free) {
    const elastic::Relaxed relaxed = *relaxer.relax({"atomate2", start, free});
    evaluations += relaxed.evaluations;
    return relaxed.frame;
  };
  const crystal::Frame reference =
      relax(relax(ideal, elastic::Freedom::cell).structure, elastic::Freedom::cell);
  std::vector<crystal::Frame> strained;
  for (int direction = 0; direction < 6; ++direction) {
    for (const double size : {-0.01, -0.005, 0.005, 0.01}) {
      const Eigen::Matrix3d f = elastic::stretch(size * crystal::Voigt::Unit(direction));
      strained.push_back(relax(reference.structure.deformed(f), elastic::Freedom::ions));
    }
  }
  elastic::Measurement measurement =
      elastic::imported(reference, elastic::fit_strains(reference, strained));
  measurement.evaluations = evaluations;
  return measurement;
}

class CountEvaluations : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("FORMULA", &formulas_, "Alloys");
    arguments.optional("--weights", &weights_, "The weights of Nequix; the download if unset");
    arguments.optional("--protocol", &protocol_, "How the tensor is measured",
                       {"guided", "two-sided", "atomate2", "tight"});
  }

  int run(Output& output) override {
    const fs::path weights = weights_.empty() ? atomistic::nequix_cache() : fs::path(weights_);
    const auto expensive =
        atomistic::load_nequix(atomistic::read_nequix(weights), weights.string());
    const auto cheap = atomistic::load_refractory10(resource("db/refractory10.pot"), "built-in");
    std::map<std::vector<std::int64_t>, crystal::Sqs> cells;
    for (const std::string& formula : formulas_) {
      const auto alloy = chem::Composition::parse(formula);
      const auto ratios = crystal::ratios_of(alloy);
      if (!cells.contains(ratios))
        cells[ratios] = crystal::search_sqs(ratios, crystal::default_atoms(ratios), 1);
      Json row = {{"formula", formula}};
      row.update(
          measure(crystal::decorate(cells[ratios], alloy, crystal::starting_volume_A3(alloy)),
                  *expensive, *cheap));
      output.record(row, fmt::format("{} {}\n", formula, row["evaluations"].get<int>()));
    }
    return 0;
  }

 private:
  Json measure(const crystal::Structure& ideal, const atomistic::Potential& expensive,
               const atomistic::Potential& cheap) const {
    // No protocol gains from symmetry here, as atomate2's does not.
    const elastic::Options options{.free_shape = true, .use_symmetry = false};
    ColdRelaxer cold(expensive);
    if (protocol_ == "atomate2") return elastic::export_fields(measure_as_atomate2(ideal, cold));
    if (protocol_ == "tight") {
      atomistic::PotentialRelaxer relaxer(expensive, kTight);
      return elastic::export_fields(*elastic::measure(ideal, options, relaxer));
    }
    const auto advisor = [&](const Json& question, const std::string& /*label*/) {
      atomistic::PotentialRelaxer relaxer(cheap);
      return std::optional(elastic::advise(question, relaxer));
    };
    const elastic::Guided guided = *elastic::measure_guided(
        ideal, options, {kAsDft.stress_GPa, protocol_ == "guided"}, cold, advisor);
    Json row = elastic::export_fields(guided.measurement);
    elastic::add_guided_fields(row, guided);
    return row;
  }

  std::vector<std::string> formulas_;
  std::string weights_;
  std::string protocol_ = "guided";
};

const Registered<CountEvaluations> kCountEvaluations(
    "count-evaluations", Group::hidden,
    "Measure tensors with Nequix in the place of DFT, for bench/dft-cost");

}  // namespace
}  // namespace hteflow::cli
