#include "hteflow/elastic/guided.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "guide.hpp"
#include "hteflow/base/error.hpp"

namespace hteflow::elastic {
namespace {

using crystal::Structure;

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

/// Takes the points that the guide wants to the expensive engine, until it wants no more.
class Consultation {
 public:
  Consultation(const Structure& ideal, const Options& options, const Accuracy& accuracy)
      : question({{"format", kAdviceFormat},
                  {"ideal", ideal},
                  {"options", options},
                  {"stress_tolerance_GPa", accuracy.stress_tolerance_GPa},
                  {"one_sided", accuracy.one_sided},
                  {"points", Json::object()},
                  {"settled", Json::object()}}) {}

  /// The last advice; nothing while advice or points are outstanding. `prefix` starts every label.
  std::optional<Json> hold(Relaxer& expensive, const Advisor& advisor, const std::string& prefix) {
    for (int round = 1;; ++round) {
      std::optional<Json> advice = advisor(question, fmt::format("{}guide{}", prefix, round));
      if (!advice || !advice->contains("wanted")) return advice;
      question["settled"].update(advice->at("settled"));
      bool complete = true;
      for (const auto& [label, cell] : advice->at("wanted").items())
        complete = add_point(label, cell, expensive, prefix) && complete;
      if (!complete) return std::nullopt;
    }
  }

  Json question;
  int evaluations = 0;
  std::vector<std::string> relaxed_in_full;

 private:
  bool add_point(const std::string& label, const Json& cell, Relaxer& expensive,
                 const std::string& prefix) {
    Json& points = question["points"][label];
    const Freedom free = cell.at("free");
    std::string name = points.empty() ? label : fmt::format("{}-step{}", label, points.size() + 1);
    if (free != Freedom::nothing) {
      name = "full-" + label;
      relaxed_in_full.push_back(label);
    }
    const std::optional<Relaxed> point =
        expensive.relax({prefix + name, cell.at("start").get<Structure>(), free});
    if (!point) return false;
    points.push_back(point->frame);
    evaluations += point->evaluations;
    return true;
  }
};

}  // namespace

std::optional<Relaxed> relax_guided(const Request& request, double stress_tolerance_GPa,
                                    Relaxer& expensive, const Advisor& advisor) {
  Consultation consultation(request.start, {}, {stress_tolerance_GPa, false});
  consultation.question[kOnlyRelaxKey] = request.free;
  const std::optional<Json> advice = consultation.hold(expensive, advisor, request.label + '-');
  if (!advice) return std::nullopt;
  std::optional<Relaxed> relaxed = advice->contains("fallback")
                                       ? expensive.relax(request)
                                       : Relaxed{advice->at("frame").get<crystal::Frame>()};
  if (relaxed) relaxed->evaluations += consultation.evaluations;
  return relaxed;
}

std::optional<Guided> measure_guided(const Structure& ideal, const Options& options,
                                     const Accuracy& accuracy, Relaxer& expensive,
                                     const Advisor& advisor) {
  Consultation consultation(ideal, options, accuracy);
  const std::optional<Json> advice = consultation.hold(expensive, advisor, "");
  if (!advice) return std::nullopt;

  Guided guided;
  if (advice->contains("fallback")) {
    Relabelled full(expensive);
    std::optional<Measurement> measurement = measure(ideal, options, full);
    if (!measurement) return std::nullopt;
    guided = {std::move(*measurement), advice->at("fallback"), 0, full.largest_force_eV_A()};
  } else {
    guided = {advice->at("measurement").get<Measurement>(), "", advice->at("error_GPa"),
              advice->at("force_eV_A"), advice->at("soft")};
    guided.element_error_GPa = member<double>(*advice, "element_error_GPa");
    guided.guide = member<std::string>(*advice, "guide");
  }
  guided.measurement.evaluations += consultation.evaluations;
  guided.relaxed_in_full = std::move(consultation.relaxed_in_full);
  return guided;
}

}  // namespace hteflow::elastic
