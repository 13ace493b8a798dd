#pragma once

#include "hteflow/executors/executor.hpp"

namespace hteflow::executors {

std::unique_ptr<Executor> make_local_executor(const Settings& settings);
std::unique_ptr<Executor> make_slurm_executor(const Settings& settings, const fs::path& campaign);

/// The words of `executor.launcher`, or of `fallback` if that is unset.
std::vector<std::string> launcher_words(const Settings& settings, int cores, const char* fallback);

}  // namespace hteflow::executors
