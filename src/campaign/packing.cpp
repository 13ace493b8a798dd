#include "hteflow/campaign/packing.hpp"

#include <algorithm>
#include <bit>

namespace hteflow::campaign {

executors::Resources Packer::resources_for(const ReadyTask& task) const {
  constexpr std::int64_t kUsualMbPerCore = 2048;
  executors::Resources resources = table_.for_atoms(task.outside ? task.atoms : 0);
  if (appetite_.max_cores > 0) resources.cores = std::min(resources.cores, appetite_.max_cores);
  if (task.memory_doublings > 0) {
    if (resources.memory_mb == 0) resources.memory_mb = kUsualMbPerCore * resources.cores;
    resources.memory_mb <<= std::min(task.memory_doublings, 10);
  }
  return resources;
}

bool Packer::add(const ReadyTask& task) {
  const executors::Resources resources = resources_for(task);
  const double seconds = task.core_seconds / resources.cores;
  // A third of the time limit leaves room for estimates that are too low.
  const double full = std::min(appetite_.pack_seconds, static_cast<double>(resources.minutes) * 20);
  const auto alike = std::ranges::find_if(filling_, [&](std::size_t i) {
    const Pack& pack = packs_[i];
    return pack.resources == resources && pack.outside == task.outside &&
           pack.seated == (task.seats > 0);
  });
  const bool shares = !task.suspect && seconds < full;
  if (shares && alike != filling_.end()) {
    Pack& pack = packs_[*alike];
    if (pack.expected_s + seconds <= full) {
      pack.tasks.push_back(task.id);
      pack.expected_s += seconds;
      return true;
    }
    filling_.erase(alike);
  }
  if (task.seats > 0 && room_.seats_taken >= task.seats) return true;
  if (std::ssize(packs_) >= room_.jobs) return false;
  if (task.seats > 0) ++room_.seats_taken;
  if (shares) filling_.push_back(packs_.size());
  packs_.push_back({resources, task.outside, task.seats > 0, task.suspect, seconds, {task.id}});
  return true;
}

std::vector<Pack> Packer::finish() {
  for (Pack& pack : packs_) {
    if (!room_.timed) {
      pack.resources.minutes = 0;
    } else if (!pack.outside && !pack.suspect) {
      // Our own work is predictable: a short limit starts sooner and reserves less of the budget.
      // Powers of two keep the limits few, and so the arrays large.
      const auto ample = std::bit_ceil(static_cast<std::uint64_t>((pack.expected_s / 6) + 4));
      pack.resources.minutes = std::min(pack.resources.minutes, static_cast<std::int64_t>(ample));
    }
  }
  return std::move(packs_);
}

}  // namespace hteflow::campaign
