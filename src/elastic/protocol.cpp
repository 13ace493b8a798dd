#include "hteflow/elastic/protocol.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "extrapolated.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/base/units.hpp"
#include "hteflow/elastic/moduli.hpp"
#include "one_sided.hpp"
#include "principal.hpp"

namespace hteflow::elastic {
namespace {

using crystal::Frame;
using crystal::longest;
using crystal::Structure;
using crystal::Vectors;
using crystal::Voigt;

/// Strain 2k goes along direction k, and strain 2k + 1 is its opposite. The directions are those
/// of Voigt, or the mixed ones.
constexpr int kStrains = 12;
constexpr std::array kDirectionNames{"xx", "yy", "zz", "yz", "xz", "xy"};

constexpr double kSymmetryToleranceA = 2e-4;
/// Inside one minimum the ions answer opposite strains with opposite, small moves.
constexpr double kLargestUnevenMoveA = 0.02;
constexpr double kLargestMoveA = 0.12;
/// A minimum must be this much lower to be another one, not the same one better converged.
constexpr double kLowerMinimumEvPerAtom = 1e-5;
/// Below this share of the first strain, the noise of the stresses outweighs the gain.
constexpr double kSmallestStrainShare = 0.2;

/// Where symmetry leaves no more strains than this, six mixed ones save too little.
constexpr int kFewStrains = 7;
/// A larger answer of the ions tells of a soft mode, whose jumps show only under opposite strains.
constexpr double kLargestOneSidedMoveA = 0.06;

/// A stress within the tolerance can leave a soft cell further than this from its shape, and each
/// per cent of that shifts the constants by some 5 GPa.
constexpr double kLargestStrainToGo = 0.0025;
constexpr double kLargestShapeStep = 0.03;

Voigt unit_strain(int strain) { return (strain % 2 == 0 ? 1 : -1) * Voigt::Unit(strain / 2); }

/// A strain that is the image of an earlier one.
struct Twin {
  int source = 0;
  crystal::Operation operation;
};
using Twins = std::array<std::optional<Twin>, kStrains>;

Twins find_twins(const Structure& cell, const Options& options) {
  Twins twins;
  if (!options.use_symmetry) return twins;
  const auto operations = crystal::axis_symmetries(cell, kSymmetryToleranceA);
  for (int source = 0; source < kStrains; ++source) {
    if (twins[source]) continue;
    const Eigen::Matrix3d pattern = crystal::from_voigt(unit_strain(source));
    for (const crystal::Operation& operation : operations) {
      const Eigen::Matrix3d& r = operation.rotation;
      const Voigt image = crystal::to_voigt(r * pattern * r.transpose());
      for (int strain = source + 1; strain < kStrains; ++strain)
        if (!twins[strain] && image == unit_strain(strain)) twins[strain] = {source, operation};
    }
  }
  return twins;
}

double shape_change(const Structure& ideal, const Structure& relaxed) {
  const Eigen::Matrix3d f = crystal::deformation(ideal, relaxed);
  const Eigen::Vector3d logarithms = principal(f.transpose() * f).values.array().log() / 2;
  return (logarithms.array() - logarithms.mean()).abs().maxCoeff();
}

/// One pass through the protocol. A step that returns false is waiting for the relaxer.
class Protocol {
 public:
  enum class Mode { relaxed, extrapolated };

  Protocol(const Structure& ideal, const Options& options, Relaxer& relaxer, Mode mode,
           OneSidedFit one_sided = {})
      : options_(options), relaxer_(&relaxer), mode_(mode), one_sided_(std::move(one_sided)) {
    if (std::isnan(options.strain) || options.strain < 1e-4 || options.strain > 0.1)
      throw InputError("a strain of {} is outside 0.0001 to 0.1", options.strain);
    const crystal::Axes axes = options.as_given ? crystal::Axes() : crystal::parent_axes(ideal);
    ideal_ = ideal.deformed(axes.rotation);
    result_.axes.system = axes.system;
    result_.as_given = options.as_given;
    // Six strains rest on the conditions that a cubic or hexagonal crystal meets.
    if (axes.system == crystal::System::other) one_sided_ = {};
    const bool free_shape = options.free_shape || axes.system == crystal::System::hexagonal;
    freedom_ = free_shape ? Freedom::cell : Freedom::volume;
  }

  std::optional<Measurement> reference() {
    std::optional<Frame> relaxed = ask("reference", ideal_, freedom_);
    if (!relaxed) return std::nullopt;
    adopt(std::move(*relaxed));
    return result_;
  }

  std::optional<Measurement> run() {
    if (!reference() || !fit()) return std::nullopt;
    if (const Voigt to_go = strain_to_go(); to_go.cwiseAbs().maxCoeff() > kLargestStrainToGo) {
      ++round_;
      std::optional<Frame> closer =
          ask("reference", unstrained().deformed(stretch(to_go)), freedom_);
      if (!closer) return std::nullopt;
      adopt(std::move(*closer));
      if (!fit()) return std::nullopt;
    }
    return result_;
  }

  /// Of the strained runs that `run` has fitted.
  std::vector<std::string> fitted_labels() const {
    std::vector<std::string> labels;
    for (int strain = 0; strain < kStrains; ++strain)
      if (strained_[strain] && !twins_[strain]) labels.push_back(labels_[strain]);
    return labels;
  }

 private:
  bool fit() {
    if (mixed_) {
      if (!apply_strains(true)) return false;
      if (fit_six()) return true;
    }
    while (true) {
      if (!apply_strains(false)) return false;
      const std::vector<int> jumped = directions_with_jumps();
      result_.smooth = jumped.empty();
      if (result_.smooth || remedies_ == options_.max_remedies) break;
      ++remedies_;
      ++round_;
      std::optional<Frame> lowest = release(jumped);
      if (!lowest) return false;
      const double gain_eV = result_.reference.energy_eV - lowest->energy_eV;
      if (gain_eV > kLowerMinimumEvPerAtom * ideal_.size()) {
        adopt(std::move(*lowest));
        ++result_.restarts;
      } else if (!halve(jumped)) {
        break;
      }
    }
    result_.fit =
        fit_strains(result_.reference, corrected_frames(), Assume::nothing, Strains::logarithmic);
    return true;
  }

  /// What the reference still lacks of its relaxed shape, by the tensor that was just fitted.
  Voigt strain_to_go() const {
    if (freedom_ != Freedom::cell || !result_.smooth || !is_stable(result_.fit.tensor))
      return Voigt::Zero();
    const Voigt strain = -result_.fit.tensor.inverse() * corrected(result_.reference).stress;
    return strain / std::max(1.0, strain.cwiseAbs().maxCoeff() / kLargestShapeStep);
  }

  const Structure& unstrained() const { return result_.reference.structure; }

  Voigt pattern(int direction) const {
    return mixed_ ? mixed_strain(direction) : Voigt::Unit(direction);
  }

  std::string name_of(int strain) const {
    const std::string direction =
        mixed_ ? fmt::format("mixed{}", strain / 2 + 1) : kDirectionNames.at(strain / 2);
    return direction + (strain % 2 == 0 ? "-plus" : "-minus");
  }

  std::string label_of(const std::string& name) const {
    return round_ == 0 ? name : fmt::format("round{}-{}", round_ + 1, name);
  }

  std::optional<Frame> ask(const std::string& name, Structure start, Freedom free) {
    Request request{label_of(name), std::move(start), free};
    if (free == Freedom::ions) request.unstrained_cell = unstrained().cell;
    std::optional<Relaxed> relaxed = relaxer_->relax(request);
    if (!relaxed) return std::nullopt;
    if (relaxed->frame.structure.symbols != ideal_.symbols)
      throw Failure("wrong_cell", "run {} returned other atoms than it was given", request.label);
    result_.evaluations += relaxed->evaluations;
    return std::move(relaxed->frame);
  }

  void adopt(Frame reference) {
    result_.reference = std::move(reference);
    result_.one_sided = false;
    result_.rms_displacement_A =
        crystal::displacements(ideal_, unstrained()).norm() / std::sqrt(ideal_.size());
    result_.shape_change = shape_change(ideal_, unstrained());
    twins_ = find_twins(unstrained(), options_);
    mixed_ = one_sided_ && remedies_ == 0 &&
             std::ranges::count_if(twins_, std::logical_not()) > kFewStrains;
    if (mixed_) twins_ = {};
    sizes_.fill(options_.strain);
    strained_.fill(std::nullopt);
  }

  Vectors moves(int strain) const {
    return crystal::displacements(unstrained(), strained_[strain]->structure);
  }

  Structure strained_cell(int strain) const {
    const double size = (strain % 2 == 0 ? 1 : -1) * sizes_[strain / 2];
    return unstrained().deformed(stretch(size * pattern(strain / 2)));
  }

  Frame twin_frame(int strain) const {
    const auto& [source, operation] = *twins_[strain];
    const Eigen::Matrix3d& r = operation.rotation;
    Frame frame{strained_cell(strain), strained_[source]->energy_eV};
    frame.stress =
        crystal::to_voigt(r * crystal::from_voigt(strained_[source]->stress) * r.transpose());
    const Vectors moved = moves(source);
    frame.forces = strained_[source]->forces;
    for (int i = 0; i < ideal_.size(); ++i) {
      frame.structure.positions.row(operation.image_of[i]) += moved.row(i) * r.transpose();
      if (mode_ != Mode::relaxed)
        frame.forces.row(operation.image_of[i]) = strained_[source]->forces.row(i) * r.transpose();
    }
    return frame;
  }

  bool apply_strains(bool one_way) {
    bool complete = true;
    for (int strain = 0; strain < kStrains; strain += one_way ? 2 : 1) {
      if (strained_[strain]) continue;
      if (twins_[strain]) {
        if (strained_[twins_[strain]->source]) strained_[strain] = twin_frame(strain);
        continue;
      }
      Structure start = strained_cell(strain);
      if (strain % 2 == 1 && relaxer_->immediate()) {
        const Vectors opposite = moves(strain - 1);
        if (longest(opposite) < kLargestMoveA) start.positions -= opposite;
      }
      labels_[strain] = label_of(name_of(strain));
      strained_[strain] = ask(name_of(strain), std::move(start), Freedom::ions);
      complete = complete && strained_[strain];
    }
    return complete;
  }

  std::vector<int> directions_with_jumps() const {
    std::vector<int> jumped;
    for (int direction = 0; direction < 6; ++direction) {
      // A twin is judged by its source, so that rounding cannot give the two different sizes.
      const std::optional<Twin>& twin = twins_[2 * direction];
      const int judged = twin ? twin->source / 2 : direction;
      const Vectors plus = moves(2 * judged);
      const Vectors minus = moves(2 * judged + 1);
      const double scale = pattern(direction).norm();
      if (longest(plus + minus) / 2 > scale * kLargestUnevenMoveA ||
          std::max(longest(plus), longest(minus)) > scale * kLargestMoveA)
        jumped.push_back(direction);
    }
    return jumped;
  }

  /// Takes the strain off the cell that moved most in each direction; gives the lowest outcome.
  std::optional<Frame> release(const std::vector<int>& directions) {
    Frame lowest = result_.reference;
    bool complete = true;
    for (const int direction : directions) {
      if (twins_[2 * direction]) continue;
      const bool plus =
          longest(moves(2 * direction)) + kSymmetryToleranceA > longest(moves(2 * direction + 1));
      const int strain = 2 * direction + (plus ? 0 : 1);
      const Structure& cell = strained_[strain]->structure;
      std::optional<Frame> released =
          ask("release-" + name_of(strain), cell.deformed(crystal::deformation(cell, unstrained())),
              freedom_);
      complete = complete && released;
      if (released && released->energy_eV < lowest.energy_eV) lowest = std::move(*released);
    }
    return complete ? std::optional(std::move(lowest)) : std::nullopt;
  }

  /// False if none of the strains can be made smaller.
  bool halve(const std::vector<int>& directions) {
    bool any = false;
    for (const int direction : directions) {
      if (sizes_[direction] / 2 < kSmallestStrainShare * options_.strain) continue;
      sizes_[direction] /= 2;
      strained_[2 * direction].reset();
      strained_[2 * direction + 1].reset();
      any = true;
    }
    return any;
  }

  /// The stress of relaxed ions is the slope of the energy along a strain in which they follow
  /// their minimum. Forces that are left do work along that path, and the frame's stress lacks it:
  ///
  ///   sigma_relaxed = sigma - f . (du/de) / V,
  ///
  /// for the forces f, the displacements u of the ions under the strain e, and the volume V.
  Frame corrected(Frame frame) const {
    if (mode_ == Mode::relaxed) return frame;
    Tensor patterns;
    Voigt work;
    for (int direction = 0; direction < 6; ++direction) {
      Vectors path = moves(2 * direction);
      if (strained_[2 * direction + 1]) path = (path - moves(2 * direction + 1)) / 2;
      patterns.row(direction) = sizes_[direction] * pattern(direction);
      work[direction] = path.cwiseProduct(frame.forces).sum();
    }
    frame.stress -= patterns.inverse() * work * units::kGpaPerEvA3 / frame.structure.volume();
    return frame;
  }

  std::vector<Frame> corrected_frames() const {
    std::vector<Frame> frames;
    for (const std::optional<Frame>& frame : strained_)
      if (frame) frames.push_back(corrected(*frame));
    return frames;
  }

  /// False if the six mixed strains need their opposites.
  bool fit_six() {
    for (int direction = 0; direction < 6; ++direction)
      if (longest(moves(2 * direction)) > kLargestOneSidedMoveA) return false;
    const std::optional<Fit> fit = one_sided_(corrected(result_.reference), corrected_frames());
    if (fit) result_.fit = *fit;
    result_.one_sided = fit.has_value();
    return result_.one_sided;
  }

  Options options_;
  Relaxer* relaxer_;
  Mode mode_;
  OneSidedFit one_sided_;
  Structure ideal_;
  Freedom freedom_;
  Measurement result_;
  int round_ = 0;
  int remedies_ = 0;
  bool mixed_ = false;
  Twins twins_;
  std::array<double, 6> sizes_{};
  std::array<std::optional<Frame>, kStrains> strained_;
  std::array<std::string, kStrains> labels_;
};

}  // namespace

std::optional<Measurement> measure(const Structure& ideal, const Options& options,
                                   Relaxer& relaxer) {
  return Protocol(ideal, options, relaxer, Protocol::Mode::relaxed).run();
}

std::optional<Measurement> relax_reference(const Structure& ideal, const Options& options,
                                           Relaxer& relaxer) {
  return Protocol(ideal, options, relaxer, Protocol::Mode::relaxed).reference();
}

std::optional<Extrapolated> measure_extrapolated(const Structure& ideal, const Options& options,
                                                 const OneSidedFit& one_sided, Relaxer& relaxer) {
  Protocol protocol(ideal, options, relaxer, Protocol::Mode::extrapolated, one_sided);
  std::optional<Measurement> measurement = protocol.run();
  if (!measurement) return std::nullopt;
  return Extrapolated{std::move(*measurement), protocol.fitted_labels()};
}

void to_json(Json& json, const Options& options) {
  json = {{"strain", options.strain},
          {"free_shape", options.free_shape},
          {"use_symmetry", options.use_symmetry},
          {"max_remedies", options.max_remedies}};
  if (options.as_given) json["as_given"] = true;
}

void from_json(const Json& json, Options& options) {
  options = {json.at("strain"), json.at("free_shape"), json.at("use_symmetry"),
             json.at("max_remedies"), json.contains("as_given")};
}

}  // namespace hteflow::elastic
