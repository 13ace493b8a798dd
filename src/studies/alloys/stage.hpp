#pragma once

#include "cells.hpp"
#include "hteflow/studies/property.hpp"
#include "structures.hpp"

namespace hteflow::studies::alloys {

/// What a candidate stands for: a random solid solution, or else a structure of the user's own.
struct Specimen {
  chem::Composition alloy;
  const OwnStructure* own = nullptr;
};

/// One engine with its own settings, the cells that it gets, and the properties computed on them.
class Stage {
 public:
  /// The keys of cells, engines and properties.
  static Keys keys();
  /// The tables outlive it.
  Stage(Settings settings, const chem::Tables& tables, const Scope& scope);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  /// Null where the workflow says `none`.
  const ForceEngine* engine() const { return engine_.get(); }
  std::string engine_name() const { return settings_.text("elastic.engine"); }
  crystal::Lattice lattice() const { return cells_.lattice(); }
  /// A digest of every setting that decides what its engine computes.
  std::string method() const;

  /// Throws InputError for settings that cannot work for solid solutions of these elements.
  void validate(const std::vector<std::string>& elements) const;
  void validate(const OwnStructure& structure) const;
  /// Throws InputError if the alloy can have no cell.
  int atoms(const Specimen& specimen) const;
  Forecast forecast(const Specimen& specimen) const;

  /// The specimen's columns from this stage; nothing until its tasks are done. `step` says how far
  /// it has got.
  std::optional<Json> compute(const Specimen& specimen, Plan& plan, std::string& step) const;
  /// The same from a model's prediction of the constants.
  std::optional<Json> complete(const chem::Composition& alloy, const Json& predicted,
                               Plan& plan) const;

  /// Nothing unless the task is this stage's.
  std::optional<Json> run(const Task& task, TaskContext& context) const;

 private:
  Purpose purpose() const {
    return engine_ && engine_->is_dft() ? Purpose::guided_dft : Purpose::potential;
  }
  int cell_count() const { return static_cast<int>(settings_.integer("sqs.cells")); }
  /// Those that differ; a small cell may have fewer arrangements than the workflow asks for.
  std::optional<std::vector<Cell>> cells_of(const chem::Composition& alloy, Plan& plan) const;
  std::optional<Json> add_properties(Subject subject, Json fields, Plan& plan) const;

  Settings settings_;
  const chem::Tables& tables_;
  Cells cells_;
  std::unique_ptr<ForceEngine> engine_;
  std::vector<std::unique_ptr<Property>> properties_;
};

}  // namespace hteflow::studies::alloys
