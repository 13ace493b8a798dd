#pragma once

#include <cstdint>
#include <vector>

#include "hteflow/executors/executor.hpp"

/// Deciding which tasks share a job, and with what resources.
namespace hteflow::campaign {

struct ReadyTask {
  std::int64_t id = 0;
  bool outside = false;
  double core_seconds = 0;  ///< expected
  int atoms = 0;
  int seats = 0;
  bool suspect = false;  ///< an attempt has ended badly, so it runs alone
  int memory_doublings = 0;
};

/// The tasks of one job.
struct Pack {
  executors::Resources resources;
  bool outside = false;
  bool seated = false;
  bool suspect = false;
  double expected_s = 0;
  std::vector<std::int64_t> tasks;
};

/// Fills jobs with tasks in the order given.
class Packer {
 public:
  struct Room {
    int jobs = 0;
    int seats_taken = 0;
    bool timed = true;  ///< jobs need a time limit
  };

  Packer(const executors::ResourceTable& table, const executors::Appetite& appetite, Room room)
      : table_(table), appetite_(appetite), room_(room) {}

  /// False once no job is left for the task; later ones must then wait as well.
  bool add(const ReadyTask& task);
  std::vector<Pack> finish();

 private:
  executors::Resources resources_for(const ReadyTask& task) const;

  const executors::ResourceTable& table_;
  executors::Appetite appetite_;
  Room room_;
  std::vector<Pack> packs_;
  std::vector<std::size_t> filling_;  ///< the packs that may still take a task
};

}  // namespace hteflow::campaign
