#pragma once

#include <cstddef>
#include <functional>

namespace hteflow {

/// The cores this process may use: its CPU affinity, capped by its cgroup's quota.
int available_cores();

/// Calls `body` for 0 .. count-1 on up to `threads` threads (0: all available cores). If calls
/// throw, the exception of the lowest index is rethrown.
void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& body);

}  // namespace hteflow
