#include "cell_choice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "hteflow/atomistic/relax.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/elastic/protocol.hpp"

namespace hteflow::studies::alloys {
namespace {

/// A new way to choose needs a new number, so that stored choices are not mistaken for its own.
constexpr int kChoiceFormat = 2;
constexpr std::size_t kCellsToTry = 20;
/// Where BCC is barely stable, most small cells shear away from it; the trial then goes on.
constexpr std::size_t kMostCellsToTry = 80;
constexpr double kPoorErrorGpa = 12;
constexpr atomistic::Convergence kTrialConvergence{
    .force_eV_A = 0.005, .stress_GPa = 0.05, .max_evaluations = 300};
constexpr double kAffineStrain = 1e-4;

/// What the potential finds for a cell.
struct Traits {
  Eigen::Array3d affine_GPa;     ///< C11, C12 and C44 if the ions follow the strain
  Eigen::Array3d softening_GPa;  ///< what their relaxation adds to those
  double energy_meV = 0;         ///< per atom
  double volume_A3 = 0;          ///< per atom
  double displacement_A = 0;     ///< rms, from the ideal sites
  double shape_change = 0;
};

Eigen::Array3d cubic_constants(const elastic::Tensor& tensor) {
  const chem::CubicConstants constants = elastic::cubic_projection(tensor);
  return {constants.c11_GPa, constants.c12_GPa, constants.c44_GPa};
}

elastic::Tensor affine_tensor(const crystal::Frame& relaxed,
                              const atomistic::Potential& potential) {
  const auto evaluator = potential.evaluator(relaxed.structure.symbols);
  elastic::Tensor tensor;
  for (int direction = 0; direction < 6; ++direction) {
    crystal::Frame strained{relaxed.structure.deformed(
        elastic::stretch(kAffineStrain * crystal::Voigt::Unit(direction)))};
    evaluator->evaluate(strained);
    tensor.col(direction) = (strained.stress - relaxed.stress) / kAffineStrain;
  }
  return tensor;
}

/// Nothing if the cell does not relax.
std::optional<Traits> try_cell(const crystal::Structure& cell, bool free_shape,
                               const atomistic::Potential& potential) {
  try {
    atomistic::PotentialRelaxer relaxer(potential, kTrialConvergence);
    const elastic::Measurement found =
        *elastic::measure(cell, {.free_shape = free_shape, .max_remedies = 0}, relaxer);
    const Eigen::Array3d affine = cubic_constants(affine_tensor(found.reference, potential));
    return Traits{affine,
                  cubic_constants(found.fit.tensor) - affine,
                  1000 * found.reference.energy_eV / cell.size(),
                  found.reference.structure.volume() / cell.size(),
                  *found.rms_displacement_A,
                  *found.shape_change};
  } catch (const Failure&) {
    return std::nullopt;
  }
}

/// How untypical a cell is: the root of the sum of squares of what each of its differences from the
/// large cell is likely to do to the constants. The factors are slopes of Nequix's constants among
/// the cells of one alloy. The potential foresees the softening better than the affine part, and a
/// cell that is off in the other traits is off in bonds that DFT may weigh differently.
double distance_GPa(const Traits& cell, const Traits& large) {
  const Eigen::Array3d constants =
      0.5 * (cell.affine_GPa - large.affine_GPa) + 1.4 * (cell.softening_GPa - large.softening_GPa);
  const Eigen::Array4d others(
      0.3 * (cell.energy_meV - large.energy_meV), 1000 * (cell.volume_A3 / large.volume_A3 - 1),
      70 * (cell.displacement_A - large.displacement_A), 130 * cell.shape_change);
  return std::sqrt(constants.square().sum() + others.square().sum());
}

/// What the potential cannot foresee grows with the distortion of the lattice.
double error_GPa(double distance, const Traits& large) {
  return 2 + 0.9 * distance + 20 * large.displacement_A;
}

}  // namespace

std::vector<Pick> pick_by_correlations(const Choice& choice) {
  std::vector<Pick> picks;
  for (const auto& placed : crystal::rank_placements(choice.pool, choice.contrasts, choice.lattice))
    picks.push_back({placed.member, placed.pattern});
  return picks;
}

std::vector<Pick> pick_by_potential(const Choice& choice, const atomistic::Potential& potential) {
  const auto traits = [&](const crystal::Pattern& pattern, const std::string& formula,
                          bool free_shape) {
    return try_cell(
        crystal::decorate({crystal::sites_of(pattern, choice.lattice)},
                          chem::Composition::parse(formula), choice.trial->volume_A3_per_atom),
        free_shape, potential);
  };
  std::vector<Pick> picks = pick_by_correlations(choice);
  // A random alloy stays cubic, while DFT lets a small cell change its shape.
  const auto large = traits(choice.trial->large_cell, choice.trial->large_formula, false);
  if (!large) return picks;
  const auto error = [](const Pick& pick) {
    return pick.error_GPa.value_or(std::numeric_limits<double>::infinity());
  };
  double least_GPa = std::numeric_limits<double>::infinity();
  for (std::size_t n = 0; n < std::min(picks.size(), kMostCellsToTry); ++n) {
    if (n >= kCellsToTry && least_GPa < kPoorErrorGpa) break;
    if (const auto small = traits(picks[n].pattern, choice.formula, true))
      picks[n].error_GPa = error_GPa(distance_GPa(*small, *large), *large);
    least_GPa = std::min(least_GPa, error(picks[n]));
  }
  std::ranges::stable_sort(picks, {}, error);
  return picks;
}

void to_json(Json& json, const Choice& choice) {
  json = {{"format", kChoiceFormat},
          {"formula", choice.formula},
          {"contrasts", crystal::rows_to_json(choice.contrasts)},
          {"lattice", crystal::lattice_names().at(static_cast<std::size_t>(choice.lattice))},
          {"pool", choice.pool}};
  if (!choice.trial) return;
  json["potential"] = choice.trial->potential;
  json["large_formula"] = choice.trial->large_formula;
  json["large_cell"] = choice.trial->large_cell;
  json["volume_A3_per_atom"] = choice.trial->volume_A3_per_atom;
}

void from_json(const Json& json, Choice& choice) {
  if (json.value("format", 0) != kChoiceFormat)
    throw Error("a stored choice of cells is not of format {}", kChoiceFormat);
  choice = {json.at("formula"), crystal::rows_from_json(json.at("contrasts"), 2),
            crystal::parse_lattice(json.at("lattice").get<std::string>()), json.at("pool")};
  if (json.contains("potential"))
    choice.trial = {json.at("potential"), json.at("large_formula"), json.at("large_cell"),
                    json.at("volume_A3_per_atom")};
}

void to_json(Json& json, const Pick& pick) {
  json = {
      {"member", pick.member}, {"pattern", pick.pattern}, {"error_GPa", or_null(pick.error_GPa)}};
}

void from_json(const Json& json, Pick& pick) {
  pick = {json.at("member"), json.at("pattern"), member<double>(json, "error_GPa")};
}

}  // namespace hteflow::studies::alloys
