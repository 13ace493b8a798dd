#pragma once

#include <cstdint>

#include "hteflow/atomistic/relax.hpp"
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
  /// Whether its tasks run another program, each in a folder and with the cores of its cell.
  virtual bool is_outside() const { return is_dft(); }
  /// For campaign::Study::job_start_seconds.
  virtual double job_start_seconds() const { return 0; }
  /// Why it cannot compute cells of these elements, on a BCC lattice or on another; empty if it
  /// can.
  virtual std::string objection(const std::vector<std::string>& /*elements*/, bool /*bcc*/) const {
    return "";
  }
  /// What `energy_eV_per_atom` is counted from: "mixing" (the pure BCC metals) or "total".
  virtual std::string energy_kind() const = 0;
};

/// An engine that answers within seconds: an interatomic potential. A property then does all its
/// requests in one task of its own.
class DirectEngine : public ForceEngine {
 public:
  /// For a row's provenance, as in "refractory10".
  virtual std::string name() const = 0;
  /// That of a task of so many evaluations.
  virtual Forecast cost(int atoms, int evaluations) const = 0;
  /// Makes `task` such a task on the cell `start`, named after all that decides the answers.
  virtual Task sign(Task task, const crystal::Structure& start, int evaluations) const = 0;
  virtual bool has_signed(const Task& task) const = 0;

  using Work = std::function<Json(const crystal::Structure& start, crystal::Relaxer& relaxer)>;
  /// Does a signed task with a relaxer that adds each relaxed cell to the frames of the context.
  virtual Json perform(const Task& task, TaskContext& context, const Work& work) const = 0;

  /// It must not outlive the engine.
  virtual std::shared_ptr<const atomistic::Potential> potential(
      const TaskContext& context) const = 0;
  virtual atomistic::Convergence convergence() const = 0;
};

}  // namespace hteflow::studies
