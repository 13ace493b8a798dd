#pragma once

#include <cstdint>

#include "hteflow/crystal/relaxer.hpp"
#include "hteflow/studies/engine.hpp"

namespace hteflow::studies {

/// A stretch of molecular dynamics at fixed volume, short enough to be one task.
struct Segment {
  std::string label;
  crystal::Structure start;
  crystal::Vectors velocities;  ///< Å/fs; if empty, they are drawn at `from_K` from `seed`
  double from_K = 0;
  double to_K = 0;
  int steps = 0;
  double step_fs = 0;
  std::uint64_t seed = 0;
};

struct SegmentEnd {
  crystal::Frame frame;
  crystal::Vectors velocities;
};

/// A source of energies, forces and stresses, which knows no property. Methods that take a plan
/// return nothing until the tasks that they ask for are done.
class ForceEngine : public Engine {
 public:
  virtual std::optional<crystal::Relaxed> relax(const crystal::Request& request,
                                                Plan& plan) const = 0;
  virtual std::optional<SegmentEnd> advance(const Segment& segment, Plan& plan) const = 0;

  /// The cost of `count` requests on a cell of these atoms, in the units of its tasks' estimates.
  virtual Forecast forecast(const std::vector<std::string>& symbols, crystal::Freedom free,
                            int count) const = 0;
  /// Whether the task is one of this instance's.
  virtual bool performs(const Task& task) const = 0;
  /// True for a first-principles code, whose default is also to relax the shape of the cell.
  virtual bool is_dft() const = 0;
  /// What `energy_eV_per_atom` is counted from: "mixing" (the pure BCC metals) or "total".
  virtual std::string energy_kind() const = 0;
};

/// An engine that answers within seconds, in our own process. A property then does all its
/// requests in one task of its own.
class DirectEngine : public ForceEngine {
 public:
  /// Of all that decides its answers; it belongs into the input of such a task, as "potential".
  virtual const std::string& digest() const = 0;
  virtual double core_seconds(int atoms, int evaluations) const = 0;
  /// It answers at once, and adds each relaxed cell to the frames of the context.
  virtual std::unique_ptr<crystal::Relaxer> relaxer(TaskContext& context) const = 0;
};

}  // namespace hteflow::studies
