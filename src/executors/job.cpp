#include "hteflow/executors/job.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <system_error>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/executors/presence.hpp"

namespace hteflow::executors {
namespace {

constexpr int kOrderVersion = 1;
constexpr std::string_view kFenced = "fenced";

bool means_disk_full(std::string_view message) {
  return std::ranges::any_of(std::array{ENOSPC, EDQUOT, EFBIG}, [&](int code) {
    return contains(message, std::generic_category().message(code));
  });
}

std::string cause_of(const std::exception& error) {
  if (means_disk_full(error.what())) return kDiskFull;
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) return failure->cause();
  if (dynamic_cast<const InputError*>(&error)) return "bad_input";
  return dynamic_cast<const std::bad_alloc*>(&error) ? kOutOfMemory : kCrash;
}

/// An attempt's folder is new unless a power cut took the record of an earlier start.
void make_empty_folder(const fs::path& folder) {
  if (fs::exists(folder)) fs::rename(folder, folder.string() + fs::unique_path("-%%%%").string());
  fs::create_directories(folder);
}

/// Runs one entry of an order, and gives its line of the journal.
Json perform(const Json& entry, const JobFolder::Worker& worker, const fs::path& campaign,
             TaskContext context) {
  const Task task{entry.at("kind"),   entry.at("input"),        entry.at("label"),
                  entry.at("nature"), entry.at("core_seconds"), entry.at("atoms")};
  const std::string folder = entry.at("folder");
  const std::string previous = entry.at("previous_folder");
  const double start = wall_clock();
  Json line = {{"end", entry.at("id")}};
  try {
    if (!folder.empty()) make_empty_folder(context.folder = campaign / folder);
    if (!previous.empty()) context.previous_folder = campaign / previous;
    line["result"] = dump(worker(task, context));
    line["frames"] = std::move(context.frames);
  } catch (const std::exception& error) {
    line["cause"] = cause_of(error);
    line["message"] = error.what();
  }
  line["seconds"] = wall_clock() - start;
  return line;
}

}  // namespace

JobFolder::JobFolder(const fs::path& batch_folder, int index)
    : path_(batch_folder / std::to_string(index)) {}

void JobFolder::write(const JobOrder& job) const {
  Json tasks = Json::array();
  for (const auto& [id, task, folder, previous_folder] : job.tasks) {
    tasks.push_back({{"id", id},
                     {"kind", task.kind},
                     {"label", task.label},
                     {"nature", task.nature},
                     {"core_seconds", task.core_seconds},
                     {"atoms", task.atoms},
                     {"folder", folder},
                     {"previous_folder", previous_folder},
                     {"input", task.input}});
  }
  fs::create_directories(path_);
  // NFS remembers that a file was absent, but never serves stale contents on a new open.
  append_file(journal(), "");
  write_file(order(), dump({{"version", kOrderVersion},
                            {"cores", job.cores},
                            {"limit_s", or_null(job.limit_s)},
                            {"enforce_limit", job.enforce_limit},
                            {"launcher", job.launcher},
                            {"settings", job.settings},
                            {"tasks", std::move(tasks)}}));
}

Journal JobFolder::read_journal() const {
  Journal result;
  if (!fs::exists(journal())) return result;
  const std::string text = read_file(journal());
  for (const std::string_view piece : split(text, '\n')) {
    const Json line = Json::parse(piece, nullptr, false);
    if (!line.is_object()) break;
    if (line.contains("started_at")) result.started_at = line["started_at"];
    if (line.contains("job_seconds")) result.seconds = line["job_seconds"];
    if (line.contains("start")) result.tasks.push_back({.id = line["start"]});
    if (line.contains("end") && !result.tasks.empty()) {
      result.tasks.back() = {line["end"],
                             true,
                             line.value("result", ""),
                             line.value("frames", ""),
                             line.value("cause", ""),
                             line.value("message", ""),
                             line["seconds"]};
    }
  }
  return result;
}

bool JobFolder::fence() const {
  if (!fs::exists(path_)) return true;
  return (!fs::exists(claim()) && create_exclusively(claim(), kFenced)) ||
         read_file(claim()) == kFenced;
}

void JobFolder::revoke() const { fs::remove(order()); }

bool JobFolder::run(const std::function<Worker(const Json&, const fs::path&)>& make_worker,
                    double elapsed_s) const {
  const double start = wall_clock() - elapsed_s;
  if (!fs::exists(order()) || !create_exclusively(claim(), ProcessId::of(::getpid()).str())) {
    return false;
  }
  const Heartbeat heartbeat(claim());
  const Json job = Json::parse(read_file(order()));
  if (job.at("version") != kOrderVersion) throw Error("this job is for another release of hteflow");
  const auto record = [&](const Json& line, Sync sync = Sync::lazy) {
    append_file(journal(), dump(line) + '\n', sync);
  };
  record({{"started_at", start}});

  TaskContext context{.cores = job.at("cores"), .launcher = job.at("launcher")};
  const double limit = member<double>(job, "limit_s").value_or(context.seconds_left);
  if (job.at("enforce_limit").get<bool>()) ::alarm(static_cast<unsigned>(limit));
  const fs::path campaign = fs::canonical(path_).parent_path().parent_path().parent_path();
  const Worker worker = make_worker(job.at("settings"), campaign);
  double longest = 0;
  for (const Json& entry : job.at("tasks")) {
    context.seconds_left = limit - (wall_clock() - start);
    // What is not started goes into another job at no cost.
    const double needed =
        1.5 * std::max(longest, entry.at("core_seconds").get<double>() / context.cores);
    if (!fs::exists(order()) || (longest > 0 && context.seconds_left < needed)) break;
    record({{"start", entry.at("id")}});
    const Json line = perform(entry, worker, campaign, context);
    const double seconds = line["seconds"];
    record(line, seconds > 10 ? Sync::durable : Sync::lazy);
    longest = std::max(longest, seconds);
    if (line.value("cause", "") == kLaunch || line.value("cause", "") == kDiskFull) break;
  }
  record({{"job_seconds", wall_clock() - start}});
  return true;
}

}  // namespace hteflow::executors
