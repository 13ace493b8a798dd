#include "hteflow/campaign/packing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace hteflow::campaign {
namespace {

/// SLURM looks at time limits twice a minute, and by default then allows 30 s before it kills.
constexpr double kOverrunSeconds = 60;

bool may_share(const Work& a, const Work& b) {
  return a.resources == b.resources && a.atoms == b.atoms && a.outside == b.outside &&
         (a.seats > 0) == (b.seats > 0);
}

}  // namespace

double reservation(int charged_cores, std::int64_t minutes, double expected_s) {
  return charged_cores *
         (minutes == 0 ? expected_s : (static_cast<double>(minutes) * 60) + kOverrunSeconds);
}

std::int64_t limit_minutes(double seconds, std::int64_t ceiling_minutes) {
  constexpr double kStartAndStopMinutes = 6;
  constexpr std::uint64_t kStepsPerDoubling = 16;
  const auto minutes =
      static_cast<std::uint64_t>(std::min(std::ceil((seconds / 60) + kStartAndStopMinutes), 1e12));
  const std::uint64_t step =
      std::max<std::uint64_t>(std::bit_floor(minutes) / kStepsPerDoubling, 4);
  return std::min(static_cast<std::int64_t>((minutes + step - 1) / step * step), ceiling_minutes);
}

std::int64_t Packer::minutes_for(const Work& work, double allowed_s) const {
  return room_.timed ? limit_minutes(allowed_s, work.resources.minutes) : 0;
}

bool Packer::join(Pack& pack, const Work& work) {
  const double expected_s = pack.expected_s + work.expected_s;
  const double allowed_s = pack.allowed_s + work.allowed_s;
  const std::int64_t minutes = minutes_for(work, allowed_s);
  const double cost = reservation(work.charged_cores, minutes, expected_s) -
                      reservation(work.charged_cores, pack.resources.minutes, pack.expected_s);
  // A third of the longest limit leaves room for estimates that are too low.
  const double full_s = std::min(std::max(pack_seconds_, work.pack_s),
                                 static_cast<double>(work.resources.minutes) * 20);
  if (expected_s > full_s || cost > room_.core_seconds) return false;
  room_.core_seconds -= cost;
  pack.work.push_back(work);
  pack.resources.minutes = minutes;
  pack.expected_s = expected_s;
  pack.allowed_s = allowed_s;
  return true;
}

Packer::Outcome Packer::add(const Work& work) {
  const bool shares = !work.alone && work.expected_s < std::max(pack_seconds_, work.pack_s);
  const auto alike = std::ranges::find_if(
      filling_, [&](std::size_t i) { return may_share(packs_[i].work.front(), work); });
  if (shares && alike != filling_.end()) {
    if (join(packs_[*alike], work)) return Outcome::placed;
    filling_.erase(alike);
  }
  if (work.seats > 0 && room_.seats_taken >= work.seats) return Outcome::no_seat;
  if (std::ssize(packs_) >= room_.jobs || work.resources.cores > room_.cores)
    return Outcome::no_job;

  Pack pack{{work}, work.resources, work.expected_s, work.allowed_s};
  std::int64_t& minutes = pack.resources.minutes;
  minutes = minutes_for(work, work.allowed_s);
  if (reservation(work.charged_cores, minutes, work.expected_s) > room_.core_seconds) {
    const double covered =
        std::floor(((room_.core_seconds / work.charged_cores) - kOverrunSeconds) / 60);
    if (covered < 1 || covered * 60 < work.least_s) return Outcome::no_budget;
    minutes = static_cast<std::int64_t>(covered);
  }
  room_.core_seconds -= reservation(work.charged_cores, minutes, work.expected_s);
  room_.cores -= work.resources.cores;
  if (work.seats > 0) ++room_.seats_taken;
  if (shares) filling_.push_back(packs_.size());
  packs_.push_back(std::move(pack));
  return Outcome::placed;
}

}  // namespace hteflow::campaign
