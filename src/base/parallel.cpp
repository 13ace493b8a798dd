#include "hteflow/base/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <fstream>
#include <mutex>
#include <thread>
#include <vector>

#include "hteflow/base/files.hpp"

namespace hteflow {

int available_cores() {
  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  // With cgroup v2 the one line is "0::/path", and any ancestor may set a quota.
  std::string line;
  std::getline(std::ifstream("/proc/self/cgroup"), line);
  if (!line.starts_with("0::")) return cores;
  for (fs::path group = line.substr(3); !group.empty(); group = group.parent_path()) {
    double quota = 0;
    double period = 0;
    if (std::ifstream("/sys/fs/cgroup" + (group / "cpu.max").string()) >> quota >> period) {
      cores = std::min(cores, static_cast<int>(std::ceil(quota / period)));
    }
  }
  return cores;
}

void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::size_t failed_at = count;
  std::exception_ptr failure;
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        body(i);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (i < failed_at) {
          failed_at = i;
          failure = std::current_exception();
        }
      }
    }
  };
  {
    const auto wanted = static_cast<std::size_t>(threads > 0 ? threads : available_cores());
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < std::min(wanted, count); ++i) helpers.emplace_back(work);
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace hteflow
