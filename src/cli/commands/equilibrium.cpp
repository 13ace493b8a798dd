#include "hteflow/calphad/equilibrium.hpp"

#include <algorithm>
#include <cmath>

#include "database_options.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/cli/output.hpp"

namespace hteflow::cli {
namespace {

constexpr double kMaxTemperatures = 1e6;

std::vector<double> temperatures_of(const std::string& text) {
  std::vector<double> numbers;
  for (const std::string_view part : split(text, ':'))
    numbers.push_back(parse_number(part).value_or(NAN));
  if (numbers.size() == 1) numbers = {numbers[0], numbers[0], 1};
  const double steps = numbers.size() == 3 ? (numbers[1] - numbers[0]) / numbers[2] : NAN;
  if (!std::isfinite(steps) || steps < 0) {
    throw InputError(
        "--temperature takes K or FROM:TO:STEP, with a step that leads to TO; found '{}'", text);
  }
  if (steps >= kMaxTemperatures)
    throw InputError("--temperature gives more than {} points", kMaxTemperatures);
  calphad::check_temperature(numbers[0]);
  calphad::check_temperature(numbers[1]);
  std::vector<double> result;
  for (int i = 0; i <= steps + 1e-9; ++i)
    result.push_back(std::round((numbers[0] + i * numbers[2]) * 1e9) / 1e9);
  return result;
}

Json by_element(const chem::Composition& alloy, const std::vector<double>& values) {
  Json result = Json::object();
  result.get_ref<Json::object_t&>().reserve(values.size());
  for (std::size_t e = 0; e < values.size(); ++e) result[alloy.parts()[e].element] = values[e];
  return result;
}

/// Only for a phase whose composition does not tell how its sublattices are filled.
void add_site_fractions(const calphad::StablePhase& phase, Json& record) {
  const auto inner = [](const calphad::SiteFraction& site) {
    return site.sublattice > 0 && site.species != "VA";
  };
  if (std::ranges::none_of(phase.sites, inner)) return;
  record["model"] = phase.model;
  Json& sublattices = record["site_fractions"];
  for (const auto& site : phase.sites) sublattices[site.sublattice][site.species] = site.fraction;
}

Json equilibrium_record(const chem::Composition& alloy, const calphad::Equilibrium& found) {
  Json record = Json::object();
  record.get_ref<Json::object_t&>().reserve(8);
  record["formula"] = alloy.formula();
  record["T_K"] = found.T_K;
  record["G_J_per_mol"] = found.G_J_per_mol;
  record["chemical_potentials_J_per_mol"] = by_element(alloy, found.mu_J_per_mol);
  Json& phases = record["phases"];
  for (const auto& phase : found.phases) {
    Json& entry = phases.emplace_back(Json::object());
    entry.get_ref<Json::object_t&>().reserve(4);
    entry["name"] = phase.name;
    entry["fraction"] = phase.fraction;
    entry["composition"] = by_element(alloy, phase.composition);
    add_site_fractions(phase, entry);
  }
  return record;
}

std::string equilibrium_text(const chem::Composition& alloy, const calphad::Equilibrium& found) {
  std::string text = fmt::format("{} at {:g} K: G = {:.2f} J/mol\n  {:<22}", alloy.formula(),
                                 found.T_K, found.G_J_per_mol, "");
  for (const auto& part : alloy.parts()) text += fmt::format("{:>11}", part.element);
  for (const auto& phase : found.phases) {
    text += fmt::format("\n  {:<14} {:7.5f}", phase.name, phase.fraction);
    for (const double fraction : phase.composition) text += fmt::format("{:11.5f}", fraction);
  }
  text += fmt::format("\n  {:<22}", "mu, J/mol");
  for (const double mu : found.mu_J_per_mol) text += fmt::format("{:11.1f}", mu);
  return text + "\n";
}

class Equilibrium : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("FORMULA", &formulas_, "Alloys of up to ten elements");
    arguments.required("-T,--temperature", &temperature_, "K, or FROM:TO:STEP");
    database_.declare(arguments);
  }

  int run(Output& output) override {
    std::vector<chem::Composition> alloys;
    std::ranges::transform(formulas_, std::back_inserter(alloys), chem::Composition::parse);
    const auto temperatures = temperatures_of(temperature_);
    const calphad::Database database = database_.load();
    for (const auto& alloy : alloys) database.names_of(alloy.elements());
    bool certified = true;
    for (const auto& alloy : alloys)
      certified = sweep(database, alloy, temperatures, output) && certified;
    return certified ? 0 : 1;
  }

 private:
  /// False if a point could not be certified. It is then left out, and the others go on.
  static bool sweep(const calphad::Database& database, const chem::Composition& alloy,
                    const std::vector<double>& temperatures, const Output& output) {
    constexpr std::size_t kFlushBytes = 1 << 16;
    calphad::Solver solver(database, alloy);
    const auto unassessed = database.unassessed_pairs(alloy.elements());
    if (!unassessed.empty()) {
      Output::note(fmt::format("{} is unassessed: the database lacks {}", alloy.formula(),
                               join(unassessed, ", ")));
    }
    bool certified = true;
    std::string text;
    for (const double T_K : temperatures) {
      try {
        const auto found = solver.at(T_K);
        if (output.json()) {
          Json record = equilibrium_record(alloy, found);
          record["unassessed_pairs"] = unassessed;
          text.append(dump(record)).append("\n");
        } else {
          text += equilibrium_text(alloy, found);
        }
      } catch (const Failure& failure) {
        Output::note(failure.what());
        certified = false;
      }
      if (text.size() > kFlushBytes) Output::print(std::exchange(text, {}));
    }
    Output::print(text);
    return certified;
  }

  std::vector<std::string> formulas_;
  std::string temperature_;
  DatabaseOptions database_;
};

const Registered<Equilibrium> kEquilibrium("equilibrium", Group::calculations,
                                           "Stable phases and chemical potentials, by CALPHAD");

}  // namespace
}  // namespace hteflow::cli
