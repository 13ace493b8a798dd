// Runs jobs through SLURM's commands. Settings reach sbatch as arguments, where no shell reads them
// and where they outrank both the script's #SBATCH lines and the environment.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ranges>

#include "hteflow/base/clock.hpp"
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

/// Under cron or --export=NONE no shell has defined `module`, so the job reads what a login would.
constexpr const char* kFindModules =
    R"(for file in "${MODULESHOME:-}/init/bash" /etc/profile ~/.bash_profile ~/.profile ~/.bashrc; do
  type module >/dev/null 2>&1 && break
  if [ -r "$file" ]; then path=$PATH; . "$file" || true; PATH=$PATH:$path; fi
done
)";

std::string module_lines(const Settings& settings) {
  std::string lines = settings.list("executor.modules").empty() ? "" : kFindModules;
  for (const std::string& name : settings.list("executor.modules"))
    lines += fmt::format("module load {}\n", shell_quote(name));
  return lines;
}

std::string setup_lines(const Settings& settings) {
  return join(settings.list("executor.setup"), "\n");
}

ProcessResult run_slurm(std::vector<std::string> argv, double timeout_s = kCommandTimeoutSeconds) {
  // Inside another job, or by a user's habit, these variables would change what the commands do.
  Command command{.argv = std::move(argv),
                  .unset = {"SLURM_*", "SBATCH_*", "SQUEUE_*", "SACCT_*", "SCANCEL_*", "SCONTROL_*",
                            "SINFO_*"}};
  for (const char* kept :
       {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_MPI_TYPE", "SBATCH_ACCOUNT",
        "SBATCH_PARTITION", "SBATCH_QOS", "SBATCH_RESERVATION"}) {
    if (const char* value = std::getenv(kept)) command.environment[kept] = value;
  }
  return run_process(command, timeout_s);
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

  Capacity capacity() const override {
    const double poll_s = settings_.number("executor.poll_s");
    return {.max_jobs = static_cast<int>(settings_.integer("executor.max_jobs")),
            .pack_seconds = settings_.number("executor.pack_s"),
            .shortest_poll_s = std::min(poll_s, 2.0),
            .longest_poll_s = poll_s,
            .grace_s = settings_.number("executor.grace_s")};
  }

  Partition partition() override {
    constexpr double kAskAgainAfterSeconds = 600;
    const double now = real_clock().running_seconds();
    if (partition_.cores > 0 || now < next_sinfo_s_ || !find_program("sinfo")) return partition_;
    next_sinfo_s_ = now + kAskAgainAfterSeconds;
    std::vector<std::string> argv = {"sinfo", "-a", "-h", "-e", "-o", "%P|%D|%z|%l|%s"};
    const std::string named = partition_names();
    if (!named.empty()) argv.push_back("--partition=" + named);
    // Without a configuration, as on a laptop, sinfo searches the network for a minute.
    constexpr double kPatienceSeconds = 5;
    const auto nodes = run_slurm(std::move(argv), kPatienceSeconds);
    if (nodes.ok()) partition_ = slurm::read_partition(nodes.out, !named.empty());
    return partition_;
  }

  Launcher launcher(int cores) const override { return make_launcher(settings_, cores, "srun"); }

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
    return slurm::read_jobs(queue.out, contains(partition_names(), ","));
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
    const auto prologue =
        run_process({.argv = {"bash", "-ec",
                              fmt::format("{{\n:\n{}{}\n}} >&2; env -0", module_lines(settings_),
                                          setup_lines(settings_))}},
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

  /// The last of the site's options that starts with `prefix`, without that; nothing if none does.
  std::optional<std::string> option(std::string_view prefix) const {
    for (const std::string& given : site_options_ | std::views::reverse)
      if (given.starts_with(prefix)) return given.substr(prefix.size());
    return std::nullopt;
  }

  /// Between commas; empty for the site's default.
  std::string partition_names() const {
    const char* inherited = std::getenv("SBATCH_PARTITION");
    return option("--partition=").value_or(inherited ? inherited : "");
  }

  /// Ranks that are scattered over a busy cluster wait for the network, so they get as few nodes
  /// as will hold them, unless the workflow places them itself.
  std::vector<std::string> placement(int cores, std::int64_t memory_mb, const std::string& script) {
    if (cores == 1 || option("--nodes") || option("--ntasks-per") ||
        contains(script, "\n#SBATCH --n"))
      return {};
    const Partition nodes = partition();
    if (cores > nodes.cores) return {};
    const int fewest = 1 + ((cores - 1) / nodes.largest_node);
    // Memory that the workflow asks for may need more nodes than the ranks do.
    const int most =
        std::min(cores, (1 + ((cores - 1) / nodes.smallest_node)) * (memory_mb > 0 ? 4 : 1));
    return {fmt::format("--nodes={}-{}", fewest, most), "--use-min-nodes"};
  }

  std::string script(const fs::path& folder) const {
    const std::string text = settings_.resource(kScriptTemplate);
    // After --export=NONE, srun would hide the job's own variables from the ranks too.
    std::string run = fmt::format(
        R"(env SLURM_EXPORT_ENV=ALL {} job "${{SLURM_ARRAY_TASK_ID:-0}}" --elapsed "$SECONDS")",
        shell_quote(own_executable().string()));
    if (option("--time-m") || contains(text, "--time-m")) {
      run +=
          R"sh( --limit "$(squeue -h -o %l -j "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}")")sh";
    }
    return render_template(text,
                           {{"folder", shell_quote(folder.string())},
                            {"modules", module_lines(settings_)},
                            {"setup", setup_lines(settings_)},
                            {"run", run}},
                           kScriptTemplate);
  }

  ProcessResult sbatch(const Batch& batch, const char* mode) {
    const fs::path file = batch.folder / "job.sh";
    const std::string text = script(batch.folder);
    write_file(file, text);
    const auto& [cores, memory_mb, minutes] = batch.resources;
    std::vector<std::string> argv = {"sbatch"};
    argv.insert(argv.end(), site_options_.begin(), site_options_.end());
    argv.insert(argv.end(), {mode, "--parsable", "--no-requeue", "--open-mode=append",
                             fmt::format("--job-name={}{}", slurm::kNamePrefix, batch.token),
                             "--chdir=" + batch.folder.string(),
                             batch.size > 1 ? "--output=%a.log" : "--output=0.log",
                             fmt::format("--ntasks={}", cores), "--cpus-per-task=1",
                             fmt::format("--time={}", minutes)});
    std::ranges::move(placement(cores, memory_mb, text), std::back_inserter(argv));
    if (memory_mb > 0)
      argv.push_back(fmt::format("--mem-per-cpu={}M", (memory_mb + cores - 1) / cores));
    if (batch.size > 1) argv.push_back(fmt::format("--array=0-{}", batch.size - 1));
    argv.push_back(file.string());
    return run_slurm(std::move(argv));
  }

  const Settings& settings_;
  std::vector<std::string> site_options_;
  std::optional<int> max_array_;
  Partition partition_;
  double next_sinfo_s_ = 0;
};

}  // namespace

std::unique_ptr<Executor> make_slurm_executor(const Settings& settings, const fs::path& campaign) {
  return std::make_unique<SlurmExecutor>(settings, campaign);
}

std::vector<std::string> in_job_environment(const Settings& settings,
                                            std::vector<std::string> argv) {
  const std::string prologue = module_lines(settings) + setup_lines(settings);
  if (settings.text("executor.kind") != "slurm" || prologue.empty() ||
      std::getenv("SLURM_JOB_ID") != nullptr)
    return argv;
  argv.insert(
      argv.begin(),
      {"bash", "-c", fmt::format("{{\n{}\n}} >&2 </dev/null; exec \"$@\"", prologue), "bash"});
  return argv;
}

}  // namespace hteflow::executors
