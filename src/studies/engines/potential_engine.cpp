#include "potential_engine.hpp"

#include "../on_first_use.hpp"
#include "hteflow/atomistic/dynamics.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/chem/composition.hpp"
#include "hteflow/crystal/formats.hpp"

namespace hteflow::studies {
namespace {

constexpr auto kRelaxTask = "potential.relax";
constexpr auto kDynamicsTask = "potential.dynamics";

/// A typical count, for forecasts.
constexpr int kEvaluationsToRelax = 60;
/// The thermostat renews the velocities in a fifth of a picosecond.
constexpr double kFrictionPerFs = 0.005;

/// Keeps each relaxed cell as a frame of extended XYZ.
class RecordingRelaxer : public atomistic::PotentialRelaxer {
 public:
  RecordingRelaxer(const atomistic::Potential& potential, atomistic::Convergence convergence,
                   std::string engine, std::string& frames)
      : PotentialRelaxer(potential, convergence), engine_(std::move(engine)), frames_(frames) {}

  std::optional<crystal::Relaxed> relax(const crystal::Request& request) override {
    std::optional<crystal::Relaxed> relaxed = PotentialRelaxer::relax(request);
    frames_ += crystal::to_extxyz(
        relaxed->frame, {{"formula", chem::Composition::of_atoms(request.start.symbols).formula()},
                         {"engine", engine_},
                         {"label", request.label}});
    return relaxed;
  }

 private:
  std::string engine_;
  std::string& frames_;
};

class PotentialEngine final : public DirectEngine {
 public:
  PotentialEngine(PotentialSource source, const Settings& settings, Scope scope)
      : source_(std::move(source)),
        scope_(std::move(scope)),
        contents_(source_.read),
        digest_([this] { return hteflow::digest(*contents_); }),
        potential_([this] { return source_.parse(*contents_); }),
        tables_([&settings] { return chem::Tables(settings); }),
        masses_changed_([&settings] {
          constexpr auto kElements = "db/elements.csv";
          return hteflow::digest(settings.resource(kElements)) != settings.first_digest(kElements);
        }) {}

  void validate() const override {
    if (scope_.oxides && !source_.has_oxides)
      throw InputError("the potential {} is for metals only", potential().name());
    potential().require(scope_.elements());
  }

  std::string provenance() const override {
    return fmt::format("{} (parameters {:.8}), not DFT; forces under {} eV/A", source_.description,
                       *digest_, source_.convergence.force_eV_A);
  }

  std::vector<Check> check(const fs::path& /*scratch*/) const override {
    return {attempt_check("potential", [this] {
      validate();
      return provenance();
    })};
  }

  Forecast forecast(const std::vector<std::string>& symbols, crystal::Freedom free,
                    int count) const override {
    return {0, count * core_seconds(static_cast<int>(symbols.size()),
                                    free == crystal::Freedom::nothing ? 1 : kEvaluationsToRelax)};
  }
  const std::string& digest() const override { return *digest_; }
  double core_seconds(int atoms, int evaluations) const override {
    return source_.seconds_per_atom * atoms * evaluations;
  }
  std::unique_ptr<crystal::Relaxer> relaxer(TaskContext& context) const override {
    return std::make_unique<RecordingRelaxer>(potential(), source_.convergence, source_.engine,
                                              context.frames);
  }
  bool performs(const Task& task) const override {
    return (task.kind == kRelaxTask || task.kind == kDynamicsTask) &&
           task.input.at("potential") == *digest_;
  }
  bool is_dft() const override { return false; }
  std::string energy_kind() const override { return source_.energy_kind; }

  std::optional<crystal::Relaxed> relax(const crystal::Request& request,
                                        Plan& plan) const override {
    const Json* result = need(plan, kRelaxTask, request.label, request.start, kEvaluationsToRelax,
                              {{"free", request.free}});
    if (!result) return std::nullopt;
    return crystal::Relaxed{result->at("frame").get<crystal::Frame>(),
                            result->at("evaluations").get<int>()};
  }

  std::optional<SegmentEnd> advance(const Segment& segment, Plan& plan) const override {
    Json input = {{"velocities", crystal::rows_to_json(segment.velocities)},
                  {"from_K", segment.from_K},
                  {"to_K", segment.to_K},
                  {"steps", segment.steps},
                  {"step_fs", segment.step_fs},
                  {"seed", segment.seed}};
    // Those that the campaign began with go without saying.
    if (*masses_changed_) {
      for (const std::string& symbol : segment.start.symbols)
        input["masses_amu"][symbol] = tables_->element(symbol).mass_amu;
    }
    const Json* result =
        need(plan, kDynamicsTask, segment.label, segment.start, segment.steps, std::move(input));
    if (!result) return std::nullopt;
    return SegmentEnd{result->at("frame").get<crystal::Frame>(),
                      crystal::rows_from_json(result->at("velocities"), 3)};
  }

  Json run(const Task& task, TaskContext& context) const override {
    const Json& input = task.input;
    if (input.at("potential") != *digest_)
      throw Failure("potential_changed", "the potential's file has changed since this was planned");
    const auto start = input.at("start").get<crystal::Structure>();
    if (task.kind == kDynamicsTask) return run_segment(start, input);
    const crystal::Relaxed relaxed =
        *relaxer(context)->relax({task.label, start, input.at("free").get<crystal::Freedom>()});
    return {{"frame", relaxed.frame}, {"evaluations", relaxed.evaluations}};
  }

 private:
  const atomistic::Potential& potential() const { return **potential_; }

  const Json* need(Plan& plan, const char* kind, const std::string& label,
                   const crystal::Structure& start, int evaluations, Json input) const {
    input["potential"] = *digest_;
    input["start"] = start;
    return plan.need({.kind = kind,
                      .input = std::move(input),
                      .label = label,
                      .core_seconds = core_seconds(start.size(), evaluations)});
  }

  Json run_segment(const crystal::Structure& start, const Json& input) const {
    Eigen::VectorXd masses_amu(start.size());
    for (int i = 0; i < start.size(); ++i)
      masses_amu[i] = tables_->element(start.symbols[i]).mass_amu;
    const atomistic::Motion motion = atomistic::run_dynamics(
        potential(), start, crystal::rows_from_json(input.at("velocities"), 3), masses_amu,
        {input.at("steps"), input.at("step_fs"), input.at("from_K"), input.at("to_K"),
         kFrictionPerFs, input.at("seed")});
    return {{"frame", motion.frame}, {"velocities", crystal::rows_to_json(motion.velocities)}};
  }

  PotentialSource source_;
  Scope scope_;
  OnFirstUse<std::string> contents_;
  OnFirstUse<std::string> digest_;
  OnFirstUse<std::unique_ptr<atomistic::Potential>> potential_;
  OnFirstUse<chem::Tables> tables_;
  OnFirstUse<bool> masses_changed_;
};

}  // namespace

std::unique_ptr<ForceEngine> make_potential_engine(PotentialSource source, const Settings& settings,
                                                   Scope scope) {
  return std::make_unique<PotentialEngine>(std::move(source), settings, std::move(scope));
}

}  // namespace hteflow::studies
