// Runs a VASP workflow through the product's own pass and jobs, on a simulated queue. A potential
// answers in the place of VASP, and takes a time that the product does not know.

#include <CLI/CLI.hpp>
#include <cmath>
#include <map>
#include <numeric>

#include "hteflow/atomistic/nequix.hpp"
#include "hteflow/atomistic/relax.hpp"
#include "hteflow/base/resources.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/campaign/reader.hpp"
#include "hteflow/codes/deck.hpp"
#include "hteflow/studies/studies.hpp"
#include "simulation/cluster.hpp"

namespace hteflow::simulation {
namespace {

using campaign::Task;
using campaign::TaskContext;

/// Differs from the guide as DFT might: it is stiffer, and each element is in part its neighbour in
/// the periodic table.
class SkewedPotential : public atomistic::Potential {
 public:
  std::string name() const override { return "skewed"; }
  const std::vector<std::string>& elements() const override { return guide_->elements(); }

  std::unique_ptr<atomistic::Evaluator> evaluator(
      const std::vector<std::string>& symbols) const override {
    static const std::map<std::string, std::string> kNeighbour = {
        {"Cr", "V"}, {"V", "Cr"}, {"Mo", "Nb"}, {"Nb", "Mo"}, {"W", "Ta"},
        {"Ta", "W"}, {"Re", "W"}, {"Ti", "V"},  {"Zr", "Hf"}, {"Hf", "Zr"}};
    auto mix = std::make_unique<Mix>();
    for (const std::string& symbol : symbols) mix->neighbours.push_back(kNeighbour.at(symbol));
    mix->own = guide_->evaluator(symbols);
    mix->other = guide_->evaluator(mix->neighbours);
    return mix;
  }

 private:
  struct Mix : atomistic::Evaluator {
    std::vector<std::string> neighbours;
    std::unique_ptr<Evaluator> own;
    std::unique_ptr<Evaluator> other;

    void evaluate(crystal::Frame& frame) override {
      constexpr double kOwn = 0.9;
      constexpr double kOther = 0.2;
      crystal::Frame swapped{frame.structure};
      swapped.structure.symbols = neighbours;
      own->evaluate(frame);
      other->evaluate(swapped);
      frame.energy_eV = kOwn * frame.energy_eV + kOther * swapped.energy_eV;
      frame.forces = kOwn * frame.forces + kOther * swapped.forces;
      frame.stress = kOwn * frame.stress + kOther * swapped.stress;
    }
  };

  std::unique_ptr<Potential> guide_ =
      atomistic::load_refractory10(resource("db/refractory10.pot"), "db/refractory10.pot");
};

/// What is hidden from the product.
struct Truth {
  std::uint64_t seed = 1;
  double factor = 0;  ///< 0: drawn from 1 to 5 for each size of cell
  std::unique_ptr<atomistic::Potential> potential;

  double seconds(const codes::Deck& deck, int steps, int cores, const fs::path& run) const {
    constexpr double kScatter = 0.3;
    constexpr int kCoresPerAtom = 4;
    const int atoms = deck.structure.size();
    const double n = atoms;
    const double formula = 0.06 * n * n * (1 + n / 15) * std::ceil(deck.mesh.size() / 2.0) *
                           std::pow(codes::tag_number(deck.tags, "ENCUT", 0) / 500, 1.5) *
                           (1 + 0.5 * (steps - 1));
    const std::string name = run.parent_path().filename().string() + run.filename().string();
    Random of_run(seed + std::stoull(digest(name).substr(0, 15), nullptr, 16));
    const double of_size = factor > 0 ? factor : Random((seed << 16) + atoms).uniform(1, 5);
    return formula * of_size * std::exp(kScatter * (of_run.normal() - kScatter / 2)) /
           std::min(cores, kCoresPerAtom * atoms);
  }
};

/// The product's study, but for the runs of VASP.
class StudyWithoutVasp : public campaign::Study {
 public:
  StudyWithoutVasp(std::unique_ptr<Study> real, const Truth& truth)
      : real_(std::move(real)), truth_(truth) {}

  Json run(const Task& task, TaskContext& context) const override {
    if (task.nature != Task::Nature::outside) {
      take_time(task.core_seconds, context);
      return real_->run(task, context);
    }
    using enum crystal::Freedom;
    const auto deck = task.input.get<codes::Deck>();
    const auto free = deck.kind == codes::RunKind::ions ? ions : cell;
    const crystal::Relaxed relaxed =
        *atomistic::PotentialRelaxer(*truth_.potential)
             .relax(
                 {task.label, deck.structure, deck.kind == codes::RunKind::point ? nothing : free});
    const int steps = std::max(relaxed.evaluations, 1);
    take_time(truth_.seconds(deck, steps, context.cores, context.folder), context);
    return codes::Diagnosis{.version = "simulated",
                            .evaluations = steps,
                            .frame = relaxed.frame,
                            .basis_volume_A3 = deck.structure.volume()};
  }

  void require_files() const override {}
  std::vector<std::string> stages() const override { return real_->stages(); }
  std::vector<std::string> enumerate() const override { return real_->enumerate(); }
  bool has_chains() const override { return real_->has_chains(); }
  void advance(campaign::Candidate& candidate, campaign::Plan& plan) const override {
    real_->advance(candidate, plan);
  }
  campaign::Review review(const std::vector<campaign::Candidate>& candidates,
                          campaign::Plan& plan) const override {
    return real_->review(candidates, plan);
  }
  std::vector<std::string> licensed_files() const override { return {}; }
  std::vector<campaign::Check> check(const fs::path& /*scratch*/) const override { return {}; }

 private:
  std::unique_ptr<Study> real_;
  const Truth& truth_;
};

Json summarise(const Cluster& cluster, const fs::path& folder) {
  const campaign::Reader reader(folder);
  const Json status = reader.status();
  std::vector<int> waits;
  double runs = 0;
  reader.each_row(false, [&](Json&& row) {
    waits.push_back(cluster.waits_of(row["name"]));
    runs += row["runs"].get<double>();
  });
  double requested = 0;
  double used = 0;
  int preempted = 0;
  std::multimap<double, double> spending;
  for (const Cluster::Job& job : cluster.jobs()) {
    requested += job.limit_s();
    used += job.seconds();
    preempted += job.cause == "preempted" ? 1 : 0;
    spending.emplace(job.end, job.seconds() * job.batch.resources.cores / 3600);
  }
  const Json& budget = status["core_hours"]["budget"];
  Json hours_to_95;
  for (double spent = 0; const auto& [end, core_hours] : spending) {
    spent += core_hours;
    if (hours_to_95.is_null() && !budget.is_null() && spent >= 0.95 * budget.get<double>())
      hours_to_95 = (end - cluster.jobs().front().submitted) / 3600;
  }
  const auto alloys = static_cast<double>(std::max<std::size_t>(waits.size(), 1));
  return {{"finished", status["finished"]},
          {"failed", status["failed"]},
          {"open", status["open"]},
          {"hours", cluster.hours()},
          {"jobs", cluster.jobs().size()},
          {"preempted", preempted},
          {"waits_per_alloy", std::accumulate(waits.begin(), waits.end(), 0) / alloys},
          {"most_waits", waits.empty() ? 0 : std::ranges::max(waits)},
          {"runs_per_alloy", runs / alloys},
          {"requested_over_used", requested / used},
          {"core_hours", cluster.core_hours()},
          {"budget_core_hours", budget},
          {"hours_to_95_pct_of_budget", hours_to_95},
          {"database_MB", static_cast<double>(fs::file_size(folder / "campaign.db")) / 1e6}};
}

int simulate(int argc, char** argv) {
  Truth truth;
  std::string workflow;
  std::string weights;
  std::string folder;
  std::vector<std::string> assignments;
  CLI::App app("The VASP study on a simulated queue; the last line is JSON");
  app.add_option("WORKFLOW", workflow)->required();
  app.add_option("--dir", folder, "The new campaign's folder")->required();
  app.add_option("--seed", truth.seed, "Of the waits, the pre-emptions and the run times");
  app.add_option("--factor", truth.factor, "True time over the formula, for every size of cell");
  app.add_option("--weights", weights, "Nequix's weights, to take the place of VASP");
  app.add_option("--set", assignments, "Override a key: a.b=VALUE");
  CLI11_PARSE(app, argc, argv);
  truth.potential = weights.empty()
                        ? std::make_unique<SkewedPotential>()
                        : atomistic::load_nequix(atomistic::read_nequix(weights), weights);

  campaign::Studies studies = {studies::alloy_study()};
  studies.front().make = [real = studies.front().make, &truth](const Settings& settings) {
    return std::make_unique<StudyWithoutVasp>(real(settings), truth);
  };
  Settings settings = campaign::read_workflow(studies, workflow, assignments);
  settings.restore({{"vasp.potcars", nullptr}});
  constexpr int kNode = 128;
  Cluster cluster(
      studies,
      {.preempted_share = 0.03, .partition = {kNode, kNode, 1000 * kNode}, .seed = truth.seed});
  campaign::Campaign::create(studies, std::move(settings), folder, true, cluster.surroundings());
  {
    campaign::Campaign campaign(studies, folder, cluster.surroundings());
    int shown = 0;
    cluster.drive(campaign, [&] {
      if (cluster.hours() < 4 * shown) return false;
      const Json status = campaign::Reader(folder).status();
      fmt::print(stderr, "{:4} h: {} finished, {} running, {} waiting, {:.0f} core-hours spent\n",
                 4 * shown++, dump(status["finished"]), dump(status["jobs"]["running"]),
                 dump(status["jobs"]["waiting"]), status["core_hours"]["spent"].get<double>());
      return false;
    });
  }
  fmt::print("{}\n", dump(summarise(cluster, folder)));
  return 0;
}

}  // namespace
}  // namespace hteflow::simulation

int main(int argc, char** argv) {
  try {
    return hteflow::simulation::simulate(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "simulation: %s\n", error.what());
    return 1;
  }
}
