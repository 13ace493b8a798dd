#pragma once

#include <limits>
#include <span>

#include "hteflow/campaign/packing.hpp"
#include "workspace.hpp"

namespace hteflow::campaign {

/// Turns pending tasks into jobs, as far as the executor, the licence seats and the budget allow.
///
/// Each batch is recorded under a new token before it is submitted, submitted held, recorded with
/// its id, and only then released. Whichever step a kill or a timeout interrupts, the next poll
/// either finds the jobs by their token or fences their folders.
class Dispatcher {
 public:
  explicit Dispatcher(Workspace& workspace) : workspace_(workspace) {}

  /// Returns how many jobs were submitted.
  int dispatch();
  /// Whether the last `dispatch` ended on a submission that the executor did not take.
  bool was_turned_away() const { return turned_away_; }

 private:
  std::vector<Pack> choose();
  executors::Submission::Outcome submit(std::span<const Pack> packs);
  void record_intent(const executors::Batch& batch, std::span<const Pack> packs);
  void write_orders(const executors::Batch& batch);
  void withdraw(const executors::Batch& batch);

  Workspace& workspace_;
  bool turned_away_ = false;
  /// The largest batch to try. It halves when the site refuses so many jobs.
  std::size_t portion_ = std::numeric_limits<int>::max();
};

}  // namespace hteflow::campaign
