// Runs jobs through SLURM's commands. Settings reach sbatch as arguments, where no shell reads them
// and where they outrank both the script's #SBATCH lines and the environment.

#include <algorithm>
#include <array>
#include <cstdlib>

#include "hteflow/base/template.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/executors/slurm_text.hpp"
#include "kinds.hpp"

namespace hteflow::executors {
namespace {

constexpr const char* kScriptTemplate = "templates/slurm/job.sh";
constexpr double kCommandTimeoutSeconds = 150;

/// Options that would hide a job from us, repeat it, or make it cost more than was reserved.
constexpr std::array<std::string_view, 18> kOwnOptions = {
    "array",    "chdir",   "clusters",    "cpus-per-task", "error",  "hold",
    "job-name", "mem",     "mem-per-cpu", "ntasks",        "output", "parsable",
    "quiet",    "requeue", "test-only",   "time",          "wait",   "wrap"};

ProcessResult run_slurm(std::vector<std::string> argv) {
  // Inside another job, or by a user's habit, these variables would change what the commands do.
  Command command{
      .argv = std::move(argv),
      .unset = {"SLURM_*", "SBATCH_*", "SQUEUE_*", "SACCT_*", "SCANCEL_*", "SCONTROL_*"}};
  for (const char* kept :
       {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_MPI_TYPE", "SBATCH_ACCOUNT",
        "SBATCH_PARTITION", "SBATCH_QOS", "SBATCH_RESERVATION"}) {
    if (const char* value = std::getenv(kept)) command.environment[kept] = value;
  }
  return run_process(command, kCommandTimeoutSeconds);
}

std::string complaint(const ProcessResult& result) {
  if (result.stopped) return "no answer";
  const auto lines = split_lines(result.err);
  return lines.empty() ? "it failed without a message" : std::string(lines.back());
}

class SlurmExecutor : public Executor {
 public:
  SlurmExecutor(const Settings& settings, const fs::path& campaign) : settings_(settings) {
    if (fs::absolute(campaign).string().find_first_of("%\\\n") != std::string::npos) {
      throw InputError("SLURM cannot write logs below a path with '%', '\\' or a line break: {}",
                       campaign.string());
    }
    for (const std::string name : {"partition", "account", "qos"}) {
      const std::string key = "executor." + name;
      if (settings.has(key))
        site_options_.push_back(fmt::format("--{}={}", name, settings.text(key)));
    }
    for (const std::string& directive : settings.list("executor.directives")) add(directive);
    if (!script(campaign).starts_with("#!")) {
      throw InputError(Location{kScriptTemplate, 1}, "a job script must start with #!");
    }
  }

  Appetite appetite() const override {
    const double poll_s = settings_.number("executor.poll_s");
    return {.max_jobs = static_cast<int>(settings_.integer("executor.max_jobs")),
            .pack_seconds = settings_.number("executor.pack_s"),
            .shortest_poll_s = std::min(poll_s, 2.0),
            .longest_poll_s = poll_s,
            .grace_s = settings_.number("executor.grace_s")};
  }

  std::vector<std::string> launcher(int cores) const override {
    return launcher_words(settings_, cores, "srun");
  }

  int max_batch() override {
    if (!max_array_) {
      const auto config = run_slurm({"scontrol", "show", "config"});
      if (!config.ok()) return 1;
      max_array_ = slurm::read_max_array(config.out);
    }
    return *max_array_;
  }

  Submission submit(const Batch& batch) override {
    return slurm::read_submission(sbatch(batch, "--hold"));
  }

  void release(const std::vector<std::string>& ids) override {
    in_portions(ids, [](const std::vector<std::string>& some) {
      run_slurm({"scontrol", "release", join(some, ",")});
    });
  }

  void cancel(const std::vector<Sighting>& jobs) override {
    std::vector<std::string> ids(jobs.size());
    std::ranges::transform(jobs, ids.begin(), &Sighting::id);
    in_portions(ids, [](std::vector<std::string> some) {
      some.insert(some.begin(), "scancel");
      run_slurm(std::move(some));
    });
  }

  std::vector<Sighting> poll(const std::vector<Batch>& /*open*/) override {
    const auto queue =
        run_slurm({"squeue", "--me", "-a", "-h", "-r", "-t", "all", "-o", "%i|%T|%M|%C|%r|%j"});
    if (!queue.ok()) throw NoAnswer("squeue: {}", complaint(queue));
    return slurm::read_jobs(queue.out);
  }

  std::vector<Sighting> recall(const std::vector<Batch>& batches) override {
    std::vector<std::string> ids;
    for (const Batch& batch : batches) {
      if (!batch.id.empty()) ids.push_back(batch.id);
    }
    if (ids.empty() || !find_program("sacct")) return {};
    const auto records = run_slurm({"sacct", "-X", "-P", "-n", "-j", join(ids, ","), "-o",
                                    "JobID,State,Elapsed,AllocCPUS,Reason,JobName"});
    return records.ok() ? slurm::read_jobs(records.out) : std::vector<Sighting>();
  }

  std::vector<Check> check(const std::vector<Resources>& sizes, const fs::path& scratch) override {
    for (const char* name : {"sbatch", "squeue", "scontrol", "scancel"}) {
      if (!find_program(name))
        return {{"scheduler", false, fmt::format("{} is not on PATH", name)}};
    }
    const auto queue = run_slurm({"squeue", "--me", "-h", "-o", "%i"});
    if (!queue.ok()) return {{"scheduler", false, complaint(queue)}};
    std::vector<Check> checks = {
        {"scheduler", true, fmt::format("SLURM answers; arrays of up to {}", max_batch())}};
    for (const Resources& size : sizes) {
      const auto trial = sbatch({"check", scratch, 1, size}, "--test-only");
      const std::string job = fmt::format("{} cores for {} min", size.cores, size.minutes);
      checks.push_back({"sbatch --test-only", trial.ok(),
                        trial.ok() ? job : job + ": " + slurm::read_submission(trial).message});
    }
    const auto prologue = run_process(
        {.argv = {"bash", "-ec", fmt::format("{{\n:\n{}{}\n}} >&2; env -0", modules(), setup())}},
        120);
    for (const std::string_view entry : split(prologue.out, '\0')) {
      const auto equals = entry.find('=');
      if (equals == std::string_view::npos) continue;
      ::setenv(std::string(entry.substr(0, equals)).c_str(),
               std::string(entry.substr(equals + 1)).c_str(), 1);
    }
    checks.push_back({"modules and set-up", prologue.ok(),
                      prologue.ok() ? "they run on this machine" : complaint(prologue)});
    return checks;
  }

 private:
  /// Keeps command lines far below the system's limit.
  template <class Action>
  static void in_portions(const std::vector<std::string>& ids, const Action& action) {
    constexpr std::size_t kPortion = 4000;
    for (std::size_t first = 0; first < ids.size(); first += kPortion) {
      action({ids.data() + first, ids.data() + std::min(first + kPortion, ids.size())});
    }
  }

  void add(const std::string& directive) {
    const std::string key = "executor.directives";
    const std::string name = directive.substr(0, directive.find('='));
    if (!name.starts_with("--") || name.size() < 3 || split_words(name).size() != 1) {
      settings_.reject(key, fmt::format("write '{}' as one long option: --name=value", directive));
    }
    // sbatch takes any unambiguous start of an option's name.
    for (const std::string_view own : kOwnOptions) {
      if (own.starts_with(name.substr(2))) {
        settings_.reject(key, fmt::format("--{} is set by hteflow itself", own));
      }
    }
    site_options_.push_back(directive);
  }

  std::string modules() const {
    std::string lines;
    for (const std::string& name : settings_.list("executor.modules")) {
      lines += fmt::format("module load {}\n", shell_quote(name));
    }
    return lines;
  }

  std::string setup() const { return join(settings_.list("executor.setup"), "\n"); }

  std::string script(const fs::path& folder) const {
    const std::string run =
        fmt::format(R"({} job "${{SLURM_ARRAY_TASK_ID:-0}}" --elapsed "$SECONDS")",
                    shell_quote(own_executable().string()));
    return render_template(settings_.resource(kScriptTemplate),
                           {{"folder", shell_quote(folder.string())},
                            {"modules", modules()},
                            {"setup", setup()},
                            {"run", run}},
                           kScriptTemplate);
  }

  ProcessResult sbatch(const Batch& batch, const char* mode) const {
    const fs::path file = batch.folder / "job.sh";
    write_file(file, script(batch.folder));
    const auto& [cores, memory_mb, minutes] = batch.resources;
    std::vector<std::string> argv = {"sbatch"};
    argv.insert(argv.end(), site_options_.begin(), site_options_.end());
    argv.insert(argv.end(), {mode, "--parsable", "--no-requeue", "--open-mode=append",
                             fmt::format("--job-name={}{}", slurm::kNamePrefix, batch.token),
                             "--chdir=" + batch.folder.string(),
                             batch.size > 1 ? "--output=%a.log" : "--output=0.log",
                             fmt::format("--ntasks={}", cores), "--cpus-per-task=1",
                             fmt::format("--time={}", minutes)});
    if (memory_mb > 0)
      argv.push_back(fmt::format("--mem-per-cpu={}M", (memory_mb + cores - 1) / cores));
    if (batch.size > 1) argv.push_back(fmt::format("--array=0-{}", batch.size - 1));
    argv.push_back(file.string());
    return run_slurm(std::move(argv));
  }

  const Settings& settings_;
  std::vector<std::string> site_options_;
  std::optional<int> max_array_;
};

}  // namespace

std::unique_ptr<Executor> make_slurm_executor(const Settings& settings, const fs::path& campaign) {
  return std::make_unique<SlurmExecutor>(settings, campaign);
}

}  // namespace hteflow::executors
