#pragma once

#include <functional>

#include "hteflow/campaign/workflow.hpp"

/// Looking before any core-hour is spent.
namespace hteflow::campaign {

inline constexpr const char* kDryRunFolder = "dry-run";

/// Does the tasks that decide what is computed, and writes the first input of each outside program
/// to `folder`/dry-run, with the workflow. It makes no campaign. `show` is told of each task, from
/// any thread.
///
/// Gives `candidates`, `passed_<stage>` for the stages that all have been through, `to_compute`,
/// `outside_runs`, `files`, `core_hours`, `failures`, `decks` and `folder`.
Json dry_run(const Studies& studies, Settings settings, const fs::path& folder,
             const std::function<void(const std::string&)>& show);

/// Tests the scheduler, the study's programs and files, and the space in `folder`.
std::vector<Check> examine(const Studies& studies, Settings settings, const fs::path& folder);

}  // namespace hteflow::campaign
