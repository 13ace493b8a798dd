#pragma once

#include <limits>
#include <string>
#include <vector>

#include "hteflow/base/files.hpp"
#include "hteflow/base/json.hpp"

namespace hteflow::executors {

/// One piece of work. `kind` and `input` are its identity: equal tasks run once, for all who ask,
/// so `input` must hold everything that decides the result, and nothing else.
struct Task {
  enum class Nature {
    preparing,  ///< built in, and decides what else is computed: a dry run does it too
    builtin,    ///< built in: a dry run only counts it
    outside,    ///< runs another program, in a folder of its own for each attempt
    steering,   ///< preparing, brief, and between two outside runs: it does not wait in a queue
  };

  std::string kind;
  Json input;
  std::string label;  ///< for people and folder names, as in "xx-plus"
  Nature nature = Nature::builtin;
  double core_seconds = 0;  ///< an estimate, for packing and forecasts
  int atoms = 0;            ///< selects cores, memory and time; 0 runs on one core
  int seats = 0;            ///< if positive, at most this many such tasks run at once
};

/// What a running task knows of its surroundings.
struct TaskContext {
  fs::path folder;           ///< for an outside task: exists and is empty
  fs::path previous_folder;  ///< of an earlier attempt that was killed; empty if none
  bool dry_run = false;      ///< write the program's input into `folder` and return null
  int cores = 1;
  std::vector<std::string> launcher;  ///< goes before a parallel program, as in srun; may be empty
  double seconds_left = std::numeric_limits<double>::infinity();  ///< until the job is killed
  std::string frames;  ///< the task adds the cells it computed, as extended XYZ
};

/// One line of `hteflow doctor`.
struct Check {
  std::string name;
  bool ok = false;
  std::string detail;
};

}  // namespace hteflow::executors
