#pragma once

#include <optional>

#include "hteflow/crystal/relaxer.hpp"
#include "hteflow/crystal/structure.hpp"
#include "hteflow/elastic/measurement.hpp"

namespace hteflow::elastic {

using crystal::Freedom;
using crystal::Relaxed;
using crystal::Relaxer;
using crystal::Request;

struct Options {
  double strain = 0.01;
  /// Relax the whole cell, not its volume alone. A hexagonal parent always is: c/a is not known.
  bool free_shape = false;
  /// Skip the strains that a symmetry of the relaxed cell makes equal to an earlier one.
  bool use_symmetry = true;
  /// How often strains may be repeated, from a lower minimum or smaller, after atoms have jumped.
  int max_remedies = 8;
  /// The cell is a crystal of its own symmetry: it is not turned, and its tensor is not averaged.
  bool as_given = false;

  bool operator==(const Options&) const = default;
};

/// Relaxes a cell, strains it both ways in six directions with relaxed ions, and fits the tensor.
/// The cell is first turned so that its parent lattice lies along x, y and z.
///
/// Returns nothing while the relaxer has work outstanding, after asking for all that can run side
/// by side. Call it again later: the same answers always lead to the same requests.
std::optional<Measurement> measure(const crystal::Structure& ideal, const Options& options,
                                   Relaxer& relaxer);

/// The first step of `measure` alone, for an engine that then finds the tensor by itself.
std::optional<Measurement> relax_reference(const crystal::Structure& ideal, const Options& options,
                                           Relaxer& relaxer);

void to_json(Json& json, const Options& options);
void from_json(const Json& json, Options& options);

}  // namespace hteflow::elastic
