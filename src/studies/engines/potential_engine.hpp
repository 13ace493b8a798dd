#pragma once

#include "../on_first_use.hpp"
#include "hteflow/chem/tables.hpp"
#include "hteflow/studies/force_engine.hpp"

namespace hteflow::studies {

/// An engine that runs each relaxation or stretch of dynamics on a potential as one task.
class PotentialEngine : public DirectEngine {
 public:
  struct Traits {
    std::string engine;  ///< its name in a workflow
    std::string energy_kind = "total";
    double seconds_per_atom = 0;  ///< of one evaluation
    atomistic::Convergence convergence;
  };
  /// Oxides are relaxed for their energy, which converges long before elastic constants would.
  static constexpr atomistic::Convergence kForOxides{.force_eV_A = 0.01, .stress_GPa = 0.02};

  PotentialEngine(Traits traits, const Settings& settings);

  std::string provenance() const final;
  bool is_dft() const final { return false; }
  std::string energy_kind() const final { return traits_.energy_kind; }
  atomistic::Convergence convergence() const final { return traits_.convergence; }

  Forecast forecast(const std::vector<std::string>& symbols, crystal::Freedom free,
                    int count) const final;
  Forecast cost(int atoms, int evaluations) const final;
  Task sign(Task task, const crystal::Structure& start, int evaluations) const final;
  bool has_signed(const Task& task) const final { return task.input.at("potential") == digest(); }
  bool performs(const Task& task) const final;

  std::optional<crystal::Relaxed> relax(const crystal::Request& request, Plan& plan) const final;
  std::optional<SegmentEnd> advance(const Segment& segment, Plan& plan) const final;
  Json run(const Task& task, TaskContext& context) const final;
  Json perform(const Task& task, TaskContext& context, const Work& work) const final;

 protected:
  /// Of all that decides its answers.
  virtual const std::string& digest() const = 0;
  /// For the provenance.
  virtual std::string description() const = 0;

 private:
  Json run_segment(const crystal::Structure& start, const Json& input,
                   const TaskContext& context) const;

  Traits traits_;
  OnFirstUse<chem::Tables> tables_;
  OnFirstUse<bool> masses_changed_;
};

}  // namespace hteflow::studies
