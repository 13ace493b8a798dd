#include <algorithm>
#include <cmath>

#include "hteflow/base/random.hpp"
#include "hteflow/studies/pyrochlores.hpp"

namespace hteflow::studies::pyrochlores {
namespace {

/// Cations are 3.7 Å apart and, in a hot crystal, swing by under 1 Å.
constexpr double kMoltenTravelA = 2.5;
/// A cell that has not melted is held again for as long, this much hotter.
constexpr double kReheatingK = 1000;
constexpr int kReheatings = 3;

/// A chain of segments, each started from the end of the last.
class Trajectory {
 public:
  Trajectory(const crystal::Structure& start, const MeltSchedule& schedule, std::uint64_t seed,
             const ForceEngine& engine, Plan& plan)
      : schedule_(schedule),
        seed_(seed),
        random_(seed),
        engine_(&engine),
        plan_(&plan),
        end_{{start}},
        travel_(crystal::Vectors::Zero(start.size(), 3)) {}

  /// Returns how many of the steps have not been made yet.
  int run(const char* name, double from_K, double to_K, int steps) {
    for (int done = 0; done < steps; done += schedule_.segment_steps) {
      const int count = std::min(schedule_.segment_steps, steps - done);
      const auto temperature_K = [&](double step) { return std::lerp(from_K, to_K, step / steps); };
      std::optional<SegmentEnd> next =
          engine_->advance({fmt::format("seed{}-{:02}-{}", seed_, ++segments_, name), cell(),
                            end_.velocities, temperature_K(done), temperature_K(done + count),
                            count, schedule_.step_fs, random_.next() >> 33},
                           *plan_);
      if (!next) return steps - done;
      // An engine may wrap positions into the cell, so the way is added up in short pieces.
      travel_ += crystal::displacements(cell(), next->frame.structure);
      end_ = std::move(*next);
    }
    return 0;
  }

  const crystal::Structure& cell() const { return end_.frame.structure; }

  double travel_A() const {
    const crystal::Vectors cations = travel_.topRows(kCations);
    return (cations.rowwise() - cations.colwise().mean()).norm() / std::sqrt(kCations);
  }

 private:
  MeltSchedule schedule_;
  std::uint64_t seed_;
  Random random_;
  const ForceEngine* engine_;
  Plan* plan_;
  SegmentEnd end_;
  crystal::Vectors travel_;
  int segments_ = 0;
};

}  // namespace

std::optional<Glass> melt_and_quench(const crystal::Structure& start, const MeltSchedule& schedule,
                                     std::uint64_t seed, const ForceEngine& engine, Plan& plan,
                                     Remaining& remaining) {
  const auto waiting_for = [&](int steps) {
    remaining.steps += steps;
    ++remaining.relaxations;
    return std::nullopt;
  };
  Trajectory trajectory(start, schedule, seed, engine, plan);
  Glass glass;
  for (int heat = 0; glass.travel_A < kMoltenTravelA; ++heat) {
    if (heat > kReheatings) return glass;
    glass.melt_K = schedule.melt_K + heat * kReheatingK;
    if (const int left = trajectory.run("melt", glass.melt_K, glass.melt_K, schedule.melt_steps))
      return waiting_for(left + schedule.quench_steps);
    glass.travel_A = trajectory.travel_A();
  }
  if (const int left =
          trajectory.run("quench", schedule.melt_K, schedule.end_K, schedule.quench_steps))
    return waiting_for(left);
  std::optional<crystal::Relaxed> relaxed = engine.relax(
      {fmt::format("seed{}-amorphous", seed), trajectory.cell(), crystal::Freedom::volume}, plan);
  if (!relaxed) return waiting_for(0);
  glass.frame = std::move(relaxed->frame);
  return glass;
}

}  // namespace hteflow::studies::pyrochlores
