// Any calculator of the Atomic Simulation Environment, as an engine.

#include "hteflow/atomistic/ase.hpp"

#include "../potential_engine.hpp"
#include "hteflow/base/clock.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/executors/executor.hpp"

namespace hteflow::studies {
namespace {

constexpr auto kCalculatorKey = "ase.calculator";
constexpr auto kPythonKey = "ase.python";
constexpr auto kAseFolderKey = "ase.folder";
constexpr auto kAseForceKey = "ase.force_eV_A";

atomistic::AseSetup ase_setup(const Settings& settings) {
  std::vector<std::string> python = settings.list(kPythonKey);
  if (python.empty()) settings.reject(kPythonKey, "names no program");
  const fs::path folder =
      settings.has(kAseFolderKey) ? settings.path(kAseFolderKey) : fs::current_path();
  if (contains(python.front(), "/")) python.front() = fs::absolute(python.front(), folder).string();
  return {executors::in_job_environment(settings, std::move(python)), settings.text(kCalculatorKey),
          settings.value("ase.arguments"), folder, settings.number("ase.timeout_s")};
}

PotentialEngine::Traits ase_traits(const Settings& settings, const Scope& scope) {
  // That of a neural potential on one core, until the first runs have been timed.
  PotentialEngine::Traits traits{.engine = "ase", .seconds_per_atom = 5e-3};
  if (scope.oxides) traits.convergence = PotentialEngine::kForOxides;
  if (settings.has(kAseForceKey)) {
    const double factor = settings.number(kAseForceKey) / traits.convergence.force_eV_A;
    traits.convergence.force_eV_A = settings.number(kAseForceKey);
    traits.convergence.stress_GPa *= factor;
  }
  return traits;
}

class AseEngine final : public PotentialEngine {
 public:
  AseEngine(const Settings& settings, const Scope& scope)
      : PotentialEngine(ase_traits(settings, scope), settings),
        settings_(settings),
        scope_(scope),
        calculator_(ase_setup(settings)),
        identity_([this] { return identify(); }),
        digest_([this] {
          return fingerprint(
              {name(), identity_->versions, identity_->arguments, convergence().force_eV_A});
        }) {}

  void validate() const override { digest(); }
  std::map<std::string, std::string> library() const override {
    // With other settings it is another calculator, and not one that has changed.
    const std::string arguments = dump(settings_.value("ase.arguments"));
    return {{fmt::format("the version or a file of the calculator {} {}", name(), arguments),
             fingerprint({identity_->versions, identity_->arguments})}};
  }

  std::vector<Check> check(const fs::path& /*scratch*/) const override {
    return {attempt_check(kCalculatorKey, [this] { return description(); }),
            attempt_check("a cell on the calculator", [this] { return try_a_cell(); })};
  }

  std::string name() const override { return settings_.text(kCalculatorKey); }
  bool is_outside() const override { return true; }
  /// About what PyTorch and a model take to load.
  double job_start_seconds() const override { return 5; }
  std::shared_ptr<const atomistic::Potential> potential(const TaskContext& context) const override {
    return calculator_.potential(
        context.cores, context.folder.empty() ? fs::path() : context.folder / "calculator.out");
  }

 private:
  atomistic::AseIdentity identify() const {
    const std::string calculator = name();
    const auto parts = split(calculator, ':');
    if (parts.size() != 2 || parts[0].empty() || parts[1].empty())
      settings_.reject(kCalculatorKey, "expected MODULE:CALLABLE, as in ase.calculators.emt:EMT");
    try {
      return calculator_.identify();
    } catch (const Failure& failure) {
      settings_.reject(kCalculatorKey, fmt::format("{}; see also {}", failure.what(), kPythonKey));
    }
  }

  const std::string& digest() const override { return *digest_; }
  std::string description() const override {
    std::vector<std::string> facts;
    for (const auto& [argument, value] : identity_->arguments.items())
      facts.push_back(fmt::format("{}={}", argument, dump(value)));
    for (const auto& [package, version] : identity_->versions.items())
      facts.push_back(fmt::format("{} {}", package, version.get<std::string>()));
    return fmt::format("ASE calculator {} ({})", name(), join(facts, ", "));
  }

  /// A row of cubes with one atom of each of the campaign's elements.
  std::string try_a_cell() const {
    constexpr double kSpacingA = 2.7;
    validate();
    crystal::Structure cell{.symbols = scope_.elements()};
    cell.cell = Eigen::Vector3d(kSpacingA * cell.size(), kSpacingA, kSpacingA).asDiagonal();
    cell.positions = crystal::Vectors::Zero(cell.size(), 3);
    for (int i = 0; i < cell.size(); ++i) cell.positions(i, 0) = kSpacingA * i;
    const double start_s = real_clock().running_seconds();
    const crystal::Frame frame = potential({})->evaluate(cell);
    return fmt::format("{} has {:.3f} eV and a pressure of {:.1f} GPa; {:.1f} s with the start",
                       join(cell.symbols, ""), frame.energy_eV, frame.pressure_GPa(),
                       real_clock().running_seconds() - start_s);
  }

  const Settings& settings_;
  Scope scope_;
  mutable atomistic::AseCalculator calculator_;
  OnFirstUse<atomistic::AseIdentity> identity_;
  OnFirstUse<std::string> digest_;
};

}  // namespace

EngineKind<ForceEngine> ase_engine() {
  using enum Key::Type;
  return {.name = "ase",
          .keys = {{kCalculatorKey, text, nullptr,
                    "What makes the calculator, as in ase.calculators.emt:EMT"},
                   {"ase.arguments", data, Json::object(),
                    "Its keyword arguments, as in {model_paths: my.model}"},
                   {kPythonKey, list, {"python3"}, "The Python that has ASE and the calculator"},
                   {kAseFolderKey, path, nullptr,
                    "Holds your own modules and model files; unset: the workflow's folder"},
                   {kAseForceKey,
                    number,
                    nullptr,
                    "Relax until the forces are under this; unset: 0.001, or 0.01 for oxides",
                    {},
                    1e-6,
                    0.1},
                   {"ase.timeout_s",
                    number,
                    600,
                    "A calculator that is silent for this long has hung",
                    {},
                    1}},
          .make = [](const Settings& settings,
                     const Scope& scope) { return std::make_unique<AseEngine>(settings, scope); },
          .credit = {"ASE calculator",
                     "a calculator of the Atomic Simulation Environment",
                     {"larsen2017"}},
          .complete =
              [](Settings& settings) {
                if (settings.has(kCalculatorKey) && !settings.has(kAseFolderKey))
                  settings.restore({{kAseFolderKey, settings.base().string()}});
              }};
}

}  // namespace hteflow::studies
