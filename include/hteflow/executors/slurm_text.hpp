#pragma once

#include <string_view>
#include <vector>

#include "hteflow/base/process.hpp"
#include "hteflow/executors/executor.hpp"

/// Reads what SLURM's commands print.
namespace hteflow::executors::slurm {

inline constexpr std::string_view kNamePrefix = "hteflow-";

/// Lines of "id|state|elapsed|cpus|reason|name", from squeue or sacct. Jobs whose names are not of
/// our form are left out.
std::vector<Sighting> read_jobs(std::string_view text);

Submission read_submission(const ProcessResult& sbatch);

/// The most tasks in an array, from `scontrol show config`.
int read_max_array(std::string_view config);

}  // namespace hteflow::executors::slurm
