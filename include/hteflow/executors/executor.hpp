#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hteflow/executors/resources.hpp"
#include "hteflow/executors/task.hpp"

namespace hteflow::executors {

inline constexpr std::size_t kTokenLength = 16;  ///< in hex digits

/// Jobs with equal resources that are submitted together. Job i has the JobFolder(folder, i).
struct Batch {
  std::string token;  ///< unique, and never submitted twice: ids are reused, tokens are not
  fs::path folder;
  int size = 1;
  Resources resources;
  std::string id;  ///< the executor's, once known
};

struct Submission {
  enum class Outcome {
    accepted,
    unknown,   ///< the jobs may or may not exist
    too_many,  ///< not now, or not so many at once
    refused,   ///< nothing but other settings will help
  };

  Outcome outcome = Outcome::unknown;
  std::string id;
  std::string message;
};

/// What an executor knows of one job.
struct Sighting {
  enum class State {
    held,  ///< until `release`
    waiting,
    running,  ///< or in any state that we do not know
    doomed,   ///< queued, but can never start
    ended,
  };

  std::string token;
  std::optional<int> index;  ///< none if it is not part of an array
  std::string id;            ///< for `release` and `cancel`
  State state = State::running;
  std::string cause;   ///< why it ended, if not in good order
  std::string detail;  ///< in the executor's own words
  std::optional<double> seconds;
  int cores = 0;  ///< as allocated, if known
};

/// A poll has failed, which says nothing about any job.
class NoAnswer : public Error {
 public:
  using Error::Error;
};

/// How a campaign should feed an executor.
struct Capacity {
  int max_jobs = 1;
  int max_cores = 0;        ///< of all jobs together; 0 is no limit
  double pack_seconds = 0;  ///< short tasks share a job up to this length
  double shortest_poll_s = 0;
  double longest_poll_s = 0;
  double grace_s = 0;     ///< how long files may lag behind the end of a job
  bool is_local = false;  ///< jobs are our children, and need no time limit
};

/// Where jobs run. `release` and `cancel` may fail in silence: the next poll shows what happened.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual Capacity capacity() const = 0;
  /// As much as can be learnt; it never fails.
  virtual Partition partition() = 0;
  virtual Launcher launcher(int cores) const = 0;
  /// The most jobs in one batch.
  virtual int max_batch() = 0;

  /// Hands over the jobs of a batch whose orders are written. They may start at once, or be held
  /// until `release`. Unless the outcome is `too_many` or `refused`, `poll` must find every job
  /// that exists under the batch's token, even if this call never returned.
  virtual Submission submit(const Batch& batch) = 0;
  virtual void release(const std::vector<std::string>& ids) = 0;
  virtual void cancel(const std::vector<Sighting>& jobs) = 0;
  /// The jobs of `open`, and maybe others. Throws NoAnswer if it cannot tell.
  virtual std::vector<Sighting> poll(const std::vector<Batch>& open) = 0;
  /// What the records say of jobs that `poll` no longer lists, if there are records.
  virtual std::vector<Sighting> recall(const std::vector<Batch>& batches) = 0;

  /// For `doctor`. It leaves this process with the environment of a job, for the checks that
  /// follow.
  virtual std::vector<Check> check(const std::vector<Resources>& sizes,
                                   const fs::path& scratch) = 0;
};

/// The workflow keys under `executor`.
Keys executor_keys();
/// Throws InputError for settings that cannot work. The settings outlive the executor.
std::unique_ptr<Executor> make_executor(const Settings& settings, const fs::path& campaign);

/// The command that runs `argv` with the modules and the set-up of a job, in a job or outside one.
std::vector<std::string> in_job_environment(const Settings& settings,
                                            std::vector<std::string> argv);

}  // namespace hteflow::executors
