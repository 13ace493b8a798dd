#include "hteflow/campaign/dry_run.hpp"

#include <algorithm>
#include <atomic>

#include "hteflow/base/text.hpp"
#include "hteflow/base/units.hpp"
#include "hteflow/campaign/in_memory.hpp"
#include "workspace.hpp"

namespace hteflow::campaign {
namespace {

/// About what one run of a DFT code leaves behind, its folder included.
constexpr int kFilesPerRun = 16;

Json tally(const std::vector<Candidate>& candidates, const std::vector<std::string>& stages) {
  Json counts = {{"candidates", candidates.size()}};
  const auto place = [&](const Candidate& c) { return std::ranges::find(stages, c.stage); };
  for (auto stage = stages.begin(); stage != stages.end(); ++stage) {
    if (std::ranges::any_of(candidates, [&](const Candidate& c) {
          return (c.state == State::open || c.state == State::held) && place(c) == stage;
        })) {
      break;
    }
    counts["passed_" + *stage] = std::ranges::count_if(candidates, [&](const Candidate& c) {
      return c.state == State::finished || place(c) > stage;
    });
  }
  Forecast total;
  int to_compute = 0;
  counts["failures"] = Json::array();
  for (const Candidate& candidate : candidates) {
    if (candidate.state == State::failed) {
      counts["failures"].push_back(candidate.name + ": " + candidate.reason);
    }
    if (candidate.state != State::open && candidate.state != State::held) continue;
    ++to_compute;
    total.outside_runs += candidate.forecast.outside_runs;
    total.core_seconds += candidate.forecast.core_seconds;
  }
  counts["to_compute"] = to_compute;
  counts["outside_runs"] = total.outside_runs;
  counts["files"] = std::int64_t{total.outside_runs} * kFilesPerRun;
  counts["core_hours"] = total.core_seconds / units::kSecondsPerHour;
  return counts;
}

Check check_space(const fs::path& folder) {
  constexpr double kNeededGb = 1;
  const double free_gb = static_cast<double>(fs::space(folder).available) / 1e9;
  return {"free space", free_gb >= kNeededGb,
          fmt::format("{:.1f} GB in {}, quotas aside", free_gb, fs::canonical(folder).string())};
}

}  // namespace

Json dry_run(const Studies& studies, Settings settings, const fs::path& folder,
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

  std::atomic<int> decks = 0;
  const auto perform = [&](const Task& task, const std::string& owner) -> std::optional<Json> {
    show(fmt::format("{}: {}", owner, task.label));
    TaskContext context;
    if (task.nature == Task::Nature::preparing || task.nature == Task::Nature::steering)
      return setup.study->run(task, context);
    if (task.nature == Task::Nature::outside) {
      context.dry_run = true;
      context.cores = setup.resources.for_atoms(task.atoms).cores;
      context.folder = out / folder_name(owner) / folder_name(task.label);
      fs::create_directories(context.folder);
      setup.study->run(task, context);
      ++decks;
    }
    return std::nullopt;
  };
  const std::vector<Candidate> candidates = run_in_memory(*setup.study, names, perform);
  Json counts = tally(candidates, setup.study->stages());
  counts["decks"] = decks.load();
  counts["folder"] = out.string();
  return counts;
}

std::vector<Check> examine(const Studies& studies, Settings settings, const fs::path& folder) {
  const Setup setup(studies, std::move(settings), folder);
  std::vector<Check> checks = {{"workflow", true,
                                fmt::format("{} candidates, all within reach of its engines",
                                            setup.study->enumerate().size())},
                               check_space(folder)};
  const auto remove = [](const fs::path* path) {
    boost::system::error_code left_behind;
    fs::remove_all(*path, left_behind);
  };
  const fs::path scratch = fs::absolute(folder) / fs::unique_path(".hteflow-doctor-%%%%%%");
  const std::unique_ptr<const fs::path, decltype(remove)> cleaner(&scratch, remove);
  fs::create_directories(scratch / "study");
  for (const auto& more : {setup.executor->check(setup.resources.sizes(), scratch),
                           setup.study->check(scratch / "study")}) {
    checks.insert(checks.end(), more.begin(), more.end());
  }
  return checks;
}

}  // namespace hteflow::campaign
