#pragma once

#include "hteflow/campaign/campaign.hpp"
#include "hteflow/cli/output.hpp"

/// What the commands that set a campaign going have in common.
namespace hteflow::cli {

/// Runs the campaign in this process with a progress line, and ends with its status. Returns the
/// exit status: 0 only if it finished and nothing failed.
int drive(std::unique_ptr<campaign::Campaign> campaign, const fs::path& folder,
          const Output& output);

/// Leaves the campaign to a daemon that outlives this process and its terminal.
int hand_to_daemon(const fs::path& folder, const Output& output);

/// Keeps the folder's dataset.csv true: written if the campaign is finished, and absent otherwise.
void refresh_dataset(const fs::path& folder);

/// Whether standard output is a terminal that wants colour.
bool wants_colour();

}  // namespace hteflow::cli
