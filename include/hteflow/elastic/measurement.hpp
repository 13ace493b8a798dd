#pragma once

#include <optional>
#include <span>

#include "hteflow/base/json.hpp"
#include "hteflow/chem/tables.hpp"
#include "hteflow/crystal/structure.hpp"
#include "hteflow/crystal/symmetry.hpp"
#include "hteflow/elastic/fit.hpp"

namespace hteflow::elastic {

/// The elastic tensor of one cell, with what is needed to judge it.
struct Measurement {
  crystal::Frame reference;  ///< relaxed and unstrained
  Fit fit;
  crystal::Axes axes;  ///< of the parent lattice
  /// From the ideal sites; unknown for runs that were made elsewhere.
  std::optional<double> rms_displacement_A;
  /// The largest principal strain from the ideal cell, without the change of volume.
  std::optional<double> shape_change;
  /// False if atoms still jumped between minima under strain after every remedy.
  bool smooth = true;
  int restarts = 0;  ///< how often a strain led to a lower minimum, which became the reference
  int evaluations = 0;
  bool one_sided = false;  ///< six mixed strains gave the tensor, without their opposites
  bool as_given = false;   ///< as in Options

  bool is_off_lattice() const {
    return rms_displacement_A.value_or(0) > 0.3 || shape_change.value_or(0) > 0.06;
  }
};

/// A measurement from runs made elsewhere: `fit_strains(...)`, or `Fit{tensor}` for a ready tensor.
Measurement imported(const crystal::Frame& reference, const Fit& fit);

/// The mean tensor, volume and energy of several cells of one alloy, in the same axes. Each measure
/// of quality is that of the worst cell.
Measurement mean_of(std::span<const Measurement> cells);

/// The dataset's columns from `atoms` to `C_GPa`, and `flags`; columns.cpp declares them.
Json export_fields(const Measurement& measurement,
                   const chem::Tables& tables = chem::Tables::builtin());
/// The same for the mean of one cell or more, with standard errors and the flags of every cell.
Json export_fields(std::span<const Measurement> cells, const chem::Tables& tables);

void to_json(Json& json, const Measurement& measurement);
void from_json(const Json& json, Measurement& measurement);

}  // namespace hteflow::elastic
