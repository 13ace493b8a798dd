#include "hteflow/codes/summary.hpp"

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/base/unpacker.hpp"
#include "hteflow/chem/composition.hpp"
#include "hteflow/codes/output.hpp"
#include "hteflow/codes/vasp/messages.hpp"
#include "hteflow/codes/vasp/poscar.hpp"
#include "hteflow/elastic/moduli.hpp"

namespace hteflow::codes {
namespace {

constexpr std::size_t kMaxPoscarBytes = 64 << 20;
constexpr std::size_t kTellingBytes = 1024;

Json finite_or_null(double value) { return std::isfinite(value) ? Json(value) : Json(); }

Json formula_of(const std::vector<std::string>& symbols) {
  const auto unknown = [](const std::string& symbol) { return chem::atomic_number(symbol) == 0; };
  if (symbols.empty() || std::ranges::any_of(symbols, unknown)) return nullptr;
  return chem::Composition::of_atoms(symbols).formula();
}

void add_step(const Step& step, Json& record) {
  record["energy_eV"] = finite_or_null(step.energy_eV);
  record["free_energy_eV"] = finite_or_null(step.free_energy_eV);
  record["volume_A3"] = finite_or_null(step.volume());
  if (step.cell.allFinite()) record["lattice_A"] = crystal::rows_to_json(step.cell);
  if (step.stress.array().isFinite().any())
    for (const double component : step.stress)
      record["stress_GPa"].push_back(finite_or_null(component));
  record["pressure_GPa"] = finite_or_null(0.0 - step.stress.head<3>().mean());
  record["scf_iterations"] = step.scf_iterations;
}

void add_tensor(const elastic::Tensor& tensor, Json& record) {
  record["C_GPa"] = crystal::rows_to_json(tensor);
  const std::optional<chem::Moduli> moduli = elastic::moduli(tensor);
  record["stable"] = moduli.has_value();
  if (!moduli) return;
  record.update({{"B_GPa", moduli->B_GPa},
                 {"G_GPa", moduli->G_GPa},
                 {"E_GPa", moduli->E_GPa},
                 {"nu", moduli->nu},
                 {"Hv_GPa", moduli->Hv_GPa},
                 {"B_voigt_GPa", moduli->B_voigt_GPa},
                 {"B_reuss_GPa", moduli->B_reuss_GPa},
                 {"G_voigt_GPa", moduli->G_voigt_GPa},
                 {"G_reuss_GPa", moduli->G_reuss_GPa}});
}

void add_run(const RunOutput& run, Json& record) {
  record.update({{"kind", run.program},
                 {"version", run.version},
                 {"status", name(run.status)},
                 {"calculation", name(run.calculation)},
                 {"formula", formula_of(run.symbols)},
                 {"ionic_steps", run.ionic_steps},
                 {"unconverged_steps", run.unconverged_steps},
                 {"settings", run.settings},
                 {"messages", run.messages},
                 {"warnings", run.warnings}});
  if (run.ions > 0) record["n_ions"] = run.ions;
  if (!run.error_text.empty()) record["error"] = run.error_text;
  if (run.result()) add_step(*run.result(), record);
  if (run.tensor) add_tensor(*run.tensor, record);
}

void add_poscar(const fs::path& path, Json& record) {
  const vasp::Poscar poscar =
      vasp::parse_poscar(Unpacker(path).rest(kMaxPoscarBytes), path.string());
  const crystal::Structure& structure = poscar.structure;
  record.update(
      {{"kind", "poscar"},
       {"status", "ok"},
       {"formula", formula_of(structure.symbols)},
       {"n_ions", structure.size()},
       {"volume_A3", structure.volume()},
       {"lattice_A", crystal::rows_to_json(structure.cell)},
       {"species", poscar.species.empty() ? Json() : Json(poscar.species)},
       {"counts", poscar.counts},
       {"fractional", crystal::rows_to_json(structure.fractional())},
       {"selective", !poscar.movable.empty()},
       {"velocities_A_fs",
        poscar.velocities.rows() == 0 ? Json() : crystal::rows_to_json(poscar.velocities)}});
}

/// A log can show that a run failed, but never that it succeeded.
void add_log(const fs::path& path, Json& record) {
  vasp::MessageScanner scanner;
  scanner.scan_file(path);
  if (scanner.names().empty() && !scanner.fatal() && !scanner.saw_iterations())
    throw InputError(
        Location{path.string()},
        "this is not an OUTCAR, a log of VASP or the output of pw.x, nor named like a POSCAR");
  record.update({{"kind", "log"},
                 {"status", scanner.fatal() ? Json("error") : Json()},
                 {"messages", scanner.names()}});
  if (!scanner.error_text().empty()) record["error"] = scanner.error_text();
}

}  // namespace

Json summarise(const fs::path& path) {
  Json record = {{"file", path.string()}};
  for (const char* field :
       {"kind",      "version",        "status",    "calculation", "formula",    "n_ions",
        "energy_eV", "free_energy_eV", "volume_A3", "lattice_A",   "stress_GPa", "pressure_GPa",
        "C_GPa",     "stable",         "B_GPa",     "G_GPa",       "E_GPa",      "nu",
        "Hv_GPa",    "error"})
    record[field] = nullptr;
  record["messages"] = record["warnings"] = Json::array();

  const std::string file = to_upper(path.filename().string());
  const bool named_poscar =
      contains(file, "POSCAR") || contains(file, "CONTCAR") || contains(file + '.', ".VASP.");
  const std::optional<RunOutput> run = read_output(path);
  if (run && (run->ions > 0 || !named_poscar)) {
    add_run(*run, record);
  } else if (named_poscar) {
    add_poscar(path, record);
  } else if (const auto advice = advice_on_format(path, Unpacker(path).take(kTellingBytes))) {
    throw InputError(Location{path.string()}, "{}", *advice);
  } else {
    add_log(path, record);
  }
  return record;
}

}  // namespace hteflow::codes
