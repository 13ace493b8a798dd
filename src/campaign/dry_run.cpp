#include "hteflow/campaign/dry_run.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>

#include "costing.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/base/units.hpp"
#include "hteflow/campaign/in_memory.hpp"
#include "hteflow/campaign/packing.hpp"

namespace hteflow::campaign {
namespace {

/// About what one run of a DFT code leaves behind, its folder included.
constexpr int kFilesPerRun = 16;

/// Advice takes up to seconds, and a deck that the guide chose is of no use without the next.
constexpr int kGuidedDecksPerSize = 5;
constexpr int kGuidedDecks = 16;  // or one of each size, if that is more

Pace untimed(const Setup& setup) { return Pace(setup.settings.number("budget.estimate_factor")); }

/// Does what decides which candidates are computed, and gives the share of the held that will be.
double screen(MemoryCampaign& campaign, const Study& study, const Perform& others = {}) {
  const auto perform = [&](const Task& task, const std::string& owner) -> std::optional<Json> {
    if (task.nature != Task::Nature::screening) return others ? others(task, owner) : std::nullopt;
    TaskContext context{.dry_run = true};
    return study.run(task, context);
  };
  campaign.advance(perform);
  campaign.promote();
  campaign.advance(perform, [](const Candidate& candidate) { return is_follower(candidate.name); });
  const auto count = [&](State state) {
    return std::ranges::count(campaign.candidates(), state, &Candidate::state);
  };
  if (count(State::held) == 0 || count(State::open) > 0) return 1;
  const double held_share = campaign.review(perform).held_share;
  campaign.advance(perform);
  return held_share;
}

Json tally(const std::vector<Candidate>& candidates, const std::vector<std::string>& stages,
           const Pace& pace, double held_share) {
  const auto is_first = [](const Candidate& c) { return !is_follower(c.name); };
  Json counts = {{"candidates", std::ranges::count_if(candidates, is_first)}};
  const auto place = [&](const Candidate& c) { return std::ranges::find(stages, c.stage); };
  for (auto stage = stages.begin(); stage != stages.end() && *stage != kNextStage; ++stage) {
    if (std::ranges::any_of(candidates, [&](const Candidate& c) {
          return (c.state == State::open || c.state == State::held) && place(c) == stage;
        })) {
      break;
    }
    counts["passed_" + *stage] = std::ranges::count_if(candidates, [&](const Candidate& c) {
      return is_first(c) && (c.state == State::finished || place(c) > stage) &&
             std::ranges::count(c.kept_after, *stage) == 0;
    });
  }
  if (std::ranges::all_of(candidates,
                          [](const Candidate& c) { return c.state == State::rejected; })) {
    const Candidate& furthest = *std::ranges::max_element(candidates, {}, place);
    counts["why_none"] = fmt::format("{}: {}", furthest.name, furthest.reason);
  }
  double to_compute = 0;
  double runs = 0;
  double core_seconds = 0;
  counts["failures"] = Json::array();
  for (const Candidate& candidate : candidates) {
    if (candidate.state == State::failed) {
      counts["failures"].push_back(candidate.name + ": " + candidate.reason);
    }
    if (candidate.state != State::open && candidate.state != State::held) continue;
    const Forecast& forecast = candidate.forecast;
    const double share = candidate.state == State::held ? held_share : 1;
    to_compute += share;
    runs += share * forecast.outside_runs;
    core_seconds +=
        share * forecast.core_seconds * (forecast.atoms > 0 ? pace.of_cell(forecast.atoms) : 1);
  }
  counts["to_compute"] = std::llround(to_compute);
  counts["outside_runs"] = std::llround(runs);
  counts["files"] = std::llround(runs) * kFilesPerRun;
  counts["core_hours"] = core_seconds / units::kSecondsPerHour;
  return counts;
}

Check check_space(const fs::path& folder) {
  constexpr double kNeededGb = 1;
  const double free_gb = static_cast<double>(fs::space(folder).available) / 1e9;
  return {"free space", free_gb >= kNeededGb,
          fmt::format("{:.1f} GB in {}, quotas aside", free_gb, fs::canonical(folder).string())};
}

std::vector<Check> check_costs(const Costs& costs) {
  std::vector<Check> checks;
  if (costs.cells.empty()) return checks;
  for (const CellCost& cell : costs.cells) {
    checks.push_back(
        {fmt::format("cells of {} atoms", cell.atoms), true,
         fmt::format("{:>5} alloys {:>4} cores {:>6.1f} h each {:>8.0f} core-hours",
                     cell.candidates, cell.resources.cores, cell.hours, cell.core_hours)});
  }
  checks.push_back({"time limit", costs.misfit.empty(),
                    costs.misfit.empty() ? "every run is expected to fit" : costs.misfit});
  checks.push_back({"budget", costs.affordable > 0, costs.what_the_budget_buys()});
  return checks;
}

}  // namespace

DryRun dry_run(const Studies& studies, Settings settings, const fs::path& folder,
               const std::function<void(const std::string&)>& show) {
  const fs::path out = folder / kDryRunFolder;
  Setup setup(studies, std::move(settings), folder);
  const std::vector<std::string> names = setup.study->enumerate();
  // Its user may have run the decks where they lie.
  if (fs::exists(out)) {
    fs::path earlier = out.string() + ".1";
    for (int n = 2; fs::exists(earlier); ++n) earlier.replace_extension(std::to_string(n));
    fs::rename(out, earlier);
  }
  fs::create_directories(out);
  setup.settings.freeze_files(out);
  write_file(out / "workflow.yaml", setup.settings.to_yaml());

  MemoryCampaign campaign(*setup.study, names);
  std::map<int, executors::Resources> resources = {{0, {}}};  // by the atoms of the cell
  std::atomic<int> decks = 0;
  std::atomic<bool> guided = false;
  const auto write_deck = [&](const Task& task, const std::string& owner) -> std::optional<Json> {
    if (task.nature != Task::Nature::outside || !resources.contains(task.atoms))
      return std::nullopt;
    const int cores = resources.at(task.atoms).cores;
    TaskContext context{.folder = out / folder_name(owner) / folder_name(task.label),
                        .dry_run = true,
                        .cores = cores,
                        .launcher = setup.executor->launcher(cores)};
    // A candidate that still waits for this task asks for it at every turn.
    if (!fs::create_directories(context.folder)) return std::nullopt;
    setup.study->run(task, context);
    ++decks;
    return std::nullopt;
  };
  const auto prepare = [&](const Task& task, const std::string& owner) -> std::optional<Json> {
    show(fmt::format("{}: {}", owner, task.label));
    if (task.nature == Task::Nature::guiding) guided = true;
    if (task.nature == Task::Nature::outside || task.nature == Task::Nature::builtin)
      return write_deck(task, owner);
    TaskContext context;
    return setup.study->run(task, context);
  };
  const double held_share = screen(campaign, *setup.study, write_deck);
  for (const Candidate& candidate : campaign.candidates()) {
    if (!resources.contains(candidate.forecast.atoms))
      resources[candidate.forecast.atoms] = setup.resources_for(candidate.forecast);
  }
  const int sizes = std::max(static_cast<int>(resources.size()) - 1, 1);
  const int per_size = std::clamp(kGuidedDecks / sizes, 1, kGuidedDecksPerSize);
  std::map<int, int> sampled;
  campaign.advance(prepare, [&](const Candidate& candidate) {
    return ++sampled[candidate.forecast.atoms] <= per_size;
  });
  if (!guided) campaign.advance(prepare);

  const Pace pace = untimed(setup);
  DryRun found{tally(campaign.candidates(), setup.study->stages(), pace, held_share),
               estimate_costs(setup, campaign.candidates(), pace, held_share)};
  found.counts["decks"] = decks.load();
  found.counts["folder"] = out.string();
  return found;
}

std::vector<Check> examine(const Studies& studies, Settings settings, const fs::path& folder) {
  const Setup setup(studies, std::move(settings), folder);
  const std::vector<std::string> names = setup.study->enumerate();
  std::vector<Check> checks = {
      {"workflow", true,
       fmt::format("{} candidates, all within reach of its engines", names.size())},
      check_space(folder)};
  Costs costs;
  if (setup.study->has_chains()) {
    MemoryCampaign campaign(*setup.study, names);
    const double held_share = screen(campaign, *setup.study);
    costs = estimate_costs(setup, campaign.candidates(), untimed(setup), held_share);
  }
  std::vector<executors::Resources> sizes;
  std::ranges::transform(costs.cells, std::back_inserter(sizes), &CellCost::resources);
  if (sizes.empty()) {
    sizes.push_back(setup.resources_for({}));
    sizes.back().minutes = limit_minutes(0, sizes.back().minutes);
  }
  const ScratchFolder temporary(folder);
  const fs::path& scratch = temporary.path();
  fs::create_directories(scratch / "study");
  for (const auto& more : {setup.executor->check(sizes, scratch),
                           setup.study->check(scratch / "study"), check_costs(costs)}) {
    checks.insert(checks.end(), more.begin(), more.end());
  }
  return checks;
}

}  // namespace hteflow::campaign
