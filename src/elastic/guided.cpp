#include "hteflow/elastic/guided.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "curvature.hpp"
#include "extrapolated.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/base/units.hpp"

namespace hteflow::elastic {
namespace {

using crystal::Frame;
using crystal::Structure;

/// Part of every question, so that stored advice of another method is not taken for this one's.
constexpr int kAdviceFormat = 1;

// A cell's "rest" is what the remainder of its relaxation is predicted to take off the constant of
// its strain. Most of it is corrected for; docs/less-dft.md has the measurements behind the limits.
constexpr double kLargestRestGpa = 5;
constexpr double kLargestReferenceRestGpa = 6;
/// The shares of those two that are taken as the error. Together they stay within 2 GPa.
constexpr double kErrorShare = 0.25;
constexpr double kReferenceErrorShare = 0.125;
constexpr double kLargestRestMoveA = 0.02;
constexpr double kLargestRestForceEvA = 0.045;
/// Below this force a further step would follow the noise of a DFT program.
constexpr double kNoiseForceEvA = 1e-3;

/// A strain that needs more points than this is poorly predicted, and is relaxed further.
constexpr std::size_t kUsualStrainPoints = 2;
constexpr double kLargestDoubtfulRestGpa = 1.5;
/// Steps in the basis can keep a stress above the tolerance, however many points follow.
constexpr std::size_t kUsualReferencePoints = 8;
constexpr double kStubbornStressFactor = 3;
/// Past these counts the potential is no better a guide than the engine's own optimiser.
constexpr std::size_t kMostReferencePoints = 25;
constexpr std::size_t kMostStrainPoints = 12;
/// A larger surprise is not linear in the strain, so it says nothing of the opposite one.
constexpr double kLargestMirroredMoveA = 0.05;

/// A cell that needs no further point. It is kept, as later points would shift it a little, and
/// with it every request that follows from it.
struct Settled {
  Frame frame;
  double rest_GPa = 0;
};

void to_json(Json& json, const Settled& settled) {
  json = {{"frame", settled.frame}, {"rest_GPa", settled.rest_GPa}};
}

double largest_force(const Frame& frame) {
  return (frame.forces.rowwise() - frame.forces.colwise().mean()).rowwise().norm().maxCoeff();
}

double free_stress(const Frame& frame, Freedom free) {
  if (free == Freedom::cell) return frame.stress.cwiseAbs().maxCoeff();
  // A pressure counts twice, as all three constants depend on it.
  return free == Freedom::volume ? 2 * std::abs(frame.stress.head<3>().mean()) : 0;
}

/// Of a stretch, or of a shear in the engineering measure.
double strain_size(const Eigen::Matrix3d& f) {
  crystal::Voigt strain = crystal::to_voigt(f - Eigen::Matrix3d::Identity());
  strain.tail<3>() *= 2;
  return strain.norm();
}

/// Answers the protocol from the points so far, and notes which points it lacks.
class Guide final : public Relaxer {
 public:
  Guide(const Json& question, Relaxer& cheap)
      : cheap_(&cheap),
        ideal_(question.at("ideal").get<Structure>()),
        options_(question.at("options").get<Options>()),
        stress_tolerance_GPa_(question.at("stress_tolerance_GPa")) {
    for (const auto& [label, frames] : question.at("points").items())
      points_[label] = frames.get<std::vector<Frame>>();
    for (const auto& [label, cell] : question.at("settled").items())
      settled_[label] = {cell.at("frame").get<Frame>(), cell.at("rest_GPa")};
  }

  Json advice() {
    const std::optional<Measurement> measurement = measure_extrapolated(ideal_, options_, *this);
    if (!measurement) return {{"wanted", wanted_}, {"settled", newly_settled_}};
    // Of the runs of one strain, such as "xx-plus" and "round2-xx-plus", the last was fitted.
    std::map<std::string, const Request*> fitted;
    for (const Request& request : asked_)
      if (request.unstrained_cell == measurement->reference.structure.cell)
        fitted[request.label.substr(request.label.rfind('-') - 2)] = &request;
    const Settled& reference = settled_.at(origin_of(*fitted.begin()->second));
    double rest_GPa = 0;
    double force_eV_A = largest_force(reference.frame);
    for (const auto& [name, request] : fitted) {
      const Settled& cell = settled_.at(request->label);
      rest_GPa = std::max(rest_GPa, cell.rest_GPa);
      force_eV_A = std::max(force_eV_A, largest_force(cell.frame));
    }
    return {{"measurement", *measurement},
            {"error_GPa", kErrorShare * rest_GPa + kReferenceErrorShare * reference.rest_GPa},
            {"force_eV_A", force_eV_A},
            {"soft", asked_.size() > fitted.size() + 1 || soft()}};
  }

  std::optional<Relaxed> relax(const Request& request) override {
    asked_.push_back(request);
    if (!settled_.contains(request.label)) {
      if (points_.contains(request.label)) {
        follow(request);
      } else if (const std::optional<Structure> start = first_point(request)) {
        wanted_[request.label] = *start;
      }
    }
    const auto found = settled_.find(request.label);
    if (found == settled_.end()) return std::nullopt;
    return Relaxed{found->second.frame};
  }

 private:
  /// Did atoms jump for the potential, or creep on for the engine?
  bool soft() const {
    const Measurement foreseen = *measure(ideal_, options_, *cheap_);
    if (foreseen.restarts > 0 || !foreseen.smooth) return true;
    return std::ranges::any_of(asked_, [&](const Request& request) {
      return points_.at(request.label).size() >
             (request.unstrained_cell ? 2 * kUsualStrainPoints : kUsualReferencePoints);
    });
  }

  /// The run that a strained cell was strained from.
  const std::string& origin_of(const Request& strained) const {
    return std::ranges::find_if(asked_,
                                [&](const Request& other) {
                                  return !other.unstrained_cell && settled_.contains(other.label) &&
                                         settled_.at(other.label).frame.structure.cell ==
                                             *strained.unstrained_cell;
                                })
        ->label;
  }

  Eigen::Matrix3d deformation_of(const Request& strained) const {
    return crystal::deformation(settled_.at(origin_of(strained)).frame.structure, strained.start);
  }

  void teach(Curvature& curvature, const std::string& label) const {
    const std::vector<Frame>& points = points_.at(label);
    for (std::size_t n = 1; n < points.size(); ++n) curvature.learn(points[n - 1], points[n]);
  }

  /// The curvature at the last point of an unstrained run, with all that the runs have shown.
  const Curvature& curvature_at(const std::string& label) {
    const auto [found, is_new] =
        curvatures_.try_emplace(label, points_.at(label).back().structure, *cheap_);
    if (is_new) {
      teach(found->second, label);
      for (const auto& [other, points] : points_)
        if (other != label) teach(found->second, other);
    }
    return found->second;
  }

  /// Nothing while the opposite strain, whose result gives a better start, is under way.
  std::optional<Structure> first_point(const Request& request) {
    if (asked_.size() == 1) return measure(ideal_, options_, *cheap_)->reference.structure;
    Structure start = request.start;
    if (!request.unstrained_cell) return start;
    const Eigen::Matrix3d f = deformation_of(request);
    const auto opposite = std::ranges::find_if(asked_, [&](const Request& other) {
      return other.unstrained_cell == request.unstrained_cell &&
             (deformation_of(other) * f).isIdentity(1e-9);
    });
    const bool mirrored = opposite != asked_.end();
    if (mirrored && !settled_.contains(opposite->label)) return std::nullopt;
    const Curvature& curvature = curvature_at(origin_of(request));
    start.positions += curvature.response(f);
    if (mirrored) {
      const crystal::Vectors surprise =
          crystal::displacements(points_.at(opposite->label).front().structure,
                                 settled_.at(opposite->label).frame.structure);
      if (surprise.rowwise().norm().maxCoeff() < kLargestMirroredMoveA) start.positions -= surprise;
    }
    return start;
  }

  bool is_settled(const Request& request, const Curvature::Step& step, double rest_GPa) const {
    const std::vector<Frame>& points = points_.at(request.label);
    const double slack = points.size() > kUsualReferencePoints ? kStubbornStressFactor : 1;
    if (free_stress(points.back(), request.free) >= slack * stress_tolerance_GPa_) return false;
    double limit_GPa = kLargestReferenceRestGpa;
    if (request.unstrained_cell)
      limit_GPa = points.size() > kUsualStrainPoints ? kLargestDoubtfulRestGpa : kLargestRestGpa;
    const double force = largest_force(points.back());
    return force < kNoiseForceEvA || (force < kLargestRestForceEvA && rest_GPa < limit_GPa &&
                                      step.largest_move_A < kLargestRestMoveA);
  }

  /// Settles a cell, or asks for its next point.
  void follow(const Request& request) {
    const std::vector<Frame>& points = points_.at(request.label);
    const Frame& last = points.back();
    const bool strained = request.unstrained_cell.has_value();
    Curvature curvature = curvature_at(strained ? origin_of(request) : request.label);
    teach(curvature, request.label);
    const Curvature::Step step = curvature.step(last, Freedom::ions);

    const double strain = strained ? strain_size(deformation_of(request)) : options_.strain;
    const double rest_GPa =
        2 * step.gain_eV * units::kGpaPerEvA3 / (last.structure.volume() * strain * strain);
    if (is_settled(request, step, rest_GPa)) {
      const Settled cell{{step.structure, last.energy_eV - step.gain_eV, last.forces, last.stress},
                         rest_GPa};
      settled_[request.label] = cell;
      newly_settled_[request.label] = cell;
    } else if (points.size() < (strained ? kMostStrainPoints : kMostReferencePoints)) {
      wanted_[request.label] = (strained ? step : curvature.step(last, request.free)).structure;
    } else {
      throw Failure("unconverged", "{} is not relaxed after {} points", request.label,
                    points.size());
    }
  }

  Relaxer* cheap_;
  Structure ideal_;
  Options options_;
  double stress_tolerance_GPa_;
  std::map<std::string, std::vector<Frame>> points_;
  std::map<std::string, Settled> settled_;

  std::vector<Request> asked_;
  std::map<std::string, Curvature> curvatures_;
  Json wanted_ = Json::object();
  Json newly_settled_ = Json::object();
};

/// Keeps the runs of a fall-back apart from the points before it.
class Relabelled final : public Relaxer {
 public:
  explicit Relabelled(Relaxer& relaxer) : relaxer_(&relaxer) {}

  std::optional<Relaxed> relax(const Request& request) override {
    Request relabelled = request;
    relabelled.label = "full-" + request.label;
    std::optional<Relaxed> relaxed = relaxer_->relax(relabelled);
    if (relaxed) force_eV_A_ = std::max(force_eV_A_, largest_force(relaxed->frame));
    return relaxed;
  }

  double largest_force_eV_A() const { return force_eV_A_; }

 private:
  Relaxer* relaxer_;
  double force_eV_A_ = 0;
};

}  // namespace

Json advise(const Json& question, Relaxer& cheap) {
  if (question.at("format") != kAdviceFormat)
    throw Error("a stored question is not of format {}", kAdviceFormat);
  try {
    return Guide(question, cheap).advice();
  } catch (const Failure& failure) {
    return {{"fallback", failure.what()}};
  }
}

std::optional<Guided> measure_guided(const Structure& ideal, const Options& options,
                                     double stress_tolerance_GPa, Relaxer& expensive,
                                     const Advisor& advisor) {
  Json question = {{"format", kAdviceFormat},  {"ideal", ideal},
                   {"options", options},       {"stress_tolerance_GPa", stress_tolerance_GPa},
                   {"points", Json::object()}, {"settled", Json::object()}};
  int evaluations = 0;
  std::optional<Json> advice;
  for (int round = 1;; ++round) {
    advice = advisor(question, fmt::format("guide{}", round));
    if (!advice) return std::nullopt;
    if (!advice->contains("wanted")) break;
    question["settled"].update(advice->at("settled"));
    bool complete = true;
    for (const auto& [label, cell] : advice->at("wanted").items()) {
      Json& points = question["points"][label];
      const std::optional<Relaxed> point = expensive.relax(
          {points.empty() ? label : fmt::format("{}-step{}", label, points.size() + 1),
           cell.get<Structure>(), Freedom::nothing});
      complete = complete && point;
      if (!point) continue;
      points.push_back(point->frame);
      evaluations += point->evaluations;
    }
    if (!complete) return std::nullopt;
  }

  Guided guided;
  if (advice->contains("fallback")) {
    Relabelled full(expensive);
    std::optional<Measurement> measurement = measure(ideal, options, full);
    if (!measurement) return std::nullopt;
    guided = {std::move(*measurement), advice->at("fallback"), 0, full.largest_force_eV_A()};
  } else {
    guided = {advice->at("measurement").get<Measurement>(), "", advice->at("error_GPa"),
              advice->at("force_eV_A"), advice->at("soft")};
  }
  guided.measurement.evaluations += evaluations;
  return guided;
}

void add_guided_fields(Json& row, const Guided& guided) {
  const bool fell_back = !guided.fallback.empty();
  row["method"] = fell_back ? "full" : "guided";
  row["relaxation_error_GPa"] = fell_back ? Json() : Json(guided.error_GPa);
  row["fallback"] = fell_back ? Json(guided.fallback) : Json();
  if (guided.soft) row["flags"].push_back("soft_mode");
}

}  // namespace hteflow::elastic
