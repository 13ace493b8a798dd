#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "hteflow/executors/executor.hpp"

/// Deciding what shares a job, and with what time limit.
namespace hteflow::campaign {

/// What goes into one job as a whole: a task, or the first tasks of a candidate's chain.
struct Work {
  std::vector<std::int64_t> tasks;
  std::int64_t chain = 0;          ///< the candidate, if the job is to go on with its recipe
  executors::Resources resources;  ///< with the longest time limit allowed
  int charged_cores = 1;
  int atoms = 0;
  bool outside = false;
  int seats = 0;
  bool alone = false;  ///< it shares no job
  double pack_s = 0;   ///< it shares a job up to this length, even if other work does not
  double expected_s = 0;
  double allowed_s = 0;  ///< with a margin
  double least_s = 0;    ///< it is not worth a job with less time than this
};

/// The work of one job.
struct Pack {
  std::vector<Work> work;
  executors::Resources resources;
  double expected_s = 0;
  double allowed_s = 0;

  bool at_ceiling() const { return resources.minutes == work.front().resources.minutes; }
};

/// The most that a job can cost, in core-seconds; its expected cost if it has no time limit.
double reservation(int charged_cores, std::int64_t minutes, double expected_s);

/// The limit for work that is allowed `seconds`: with time to start and to stop in good order, and
/// rounded up, since only jobs with equal limits go into one array.
std::int64_t limit_minutes(double seconds, std::int64_t ceiling_minutes);

/// Fills jobs with work in the order given.
class Packer {
 public:
  /// What the jobs that are out have left.
  struct Room {
    int jobs = 0;
    int cores = std::numeric_limits<int>::max();
    int seats_taken = 0;
    double core_seconds = std::numeric_limits<double>::infinity();
    bool timed = true;  ///< jobs need a time limit
  };

  enum class Outcome { placed, no_seat, no_job, no_budget };

  Packer(double pack_seconds, Room room) : pack_seconds_(pack_seconds), room_(room) {}

  /// Where the budget is short, the limit is cut to what it covers.
  Outcome add(const Work& work);
  const std::vector<Pack>& packs() const { return packs_; }

 private:
  bool join(Pack& pack, const Work& work);
  std::int64_t minutes_for(const Work& work, double allowed_s) const;

  double pack_seconds_;
  Room room_;
  std::vector<Pack> packs_;
  std::vector<std::size_t> filling_;  ///< the packs that may still take work
};

}  // namespace hteflow::campaign
