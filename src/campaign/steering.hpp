#pragma once

#include "workspace.hpp"

namespace hteflow::campaign {

/// Does a few seconds' worth of pending steering tasks in this process, so that the runs which
/// they lead to wait in the queue once and not twice. False if there were none. A task that
/// fails or is interrupted here is left to a job.
bool steer(Workspace& workspace);

}  // namespace hteflow::campaign
