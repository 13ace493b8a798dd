#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hteflow/executors/task.hpp"

/// A job is a list of tasks that one process runs in order. It talks to its campaign through its
/// folder alone: job.json says what to do, `claim` who does it, and journal.jsonl what was done.
namespace hteflow::executors {

struct Assignment {
  std::int64_t id = 0;
  Task task;
  std::string folder;  ///< this and the next are relative to the campaign, and may be empty
  std::string previous_folder;
};

struct JobOrder {
  Json settings;
  int cores = 1;
  std::optional<double> limit_s;
  bool enforce_limit = false;  ///< no scheduler will
  std::vector<std::string> launcher;
  std::vector<Assignment> tasks;
};

/// What the journal says of one task that was started.
struct TaskRecord {
  std::int64_t id = 0;
  bool ended = false;
  std::string result;  ///< JSON
  std::string frames;
  std::string cause;  ///< empty on success
  std::string message;
  double seconds = 0;
};

struct Journal {
  std::optional<double> started_at;
  std::optional<double> seconds;  ///< set once the job has ended in good order
  std::vector<TaskRecord> tasks;
};

/// Causes in a TaskRecord that lie with the machine and not with the task.
inline constexpr const char* kLaunch = "launch";
inline constexpr const char* kDiskFull = "disk_full";
inline constexpr const char* kOutOfMemory = "out_of_memory";
inline constexpr const char* kCrash = "crash";

class JobFolder {
 public:
  JobFolder(const fs::path& batch_folder, int index);

  const fs::path& path() const { return path_; }
  fs::path claim() const { return path_ / "claim"; }
  fs::path log() const { return path_.string() + ".log"; }

  void write(const JobOrder& job) const;
  /// The complete lines of the journal.
  Journal read_journal() const;
  /// Takes the claim unless a job has it. True means that no job ever ran here, and none will.
  bool fence() const;
  /// Makes a job that is somehow still running stop before its next task.
  void revoke() const;

  using Worker = std::function<Json(const Task&, TaskContext&)>;
  /// The job's side: claims the folder and runs the tasks. False if the claim was not to be had.
  /// `make_worker` gets the order's settings and the campaign folder.
  bool run(const std::function<Worker(const Json&, const fs::path&)>& make_worker,
           double elapsed_s) const;

 private:
  fs::path order() const { return path_ / "job.json"; }
  fs::path journal() const { return path_ / "journal.jsonl"; }

  fs::path path_;
};

}  // namespace hteflow::executors
