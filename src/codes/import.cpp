#include "hteflow/codes/import.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/chem/composition.hpp"
#include "hteflow/codes/series.hpp"
#include "hteflow/crystal/formats.hpp"

namespace hteflow::codes {
namespace {

/// Cells further apart than this are different crystals, not strained copies.
constexpr double kCopyStrain = 0.15;
constexpr double kCopyDisplacementA = 0.6;
/// Below this a strain is the rounding of a printed cell.
constexpr double kNoStrain = 1e-4;

constexpr auto kMethodSettings = std::to_array<const char*>(
    {"ENCUT", "PREC", "LREAL", "ISMEAR", "SIGMA", "ISPIN", "GGA", "METAGGA", "LHFCALC", "LDAUTYPE",
     "IVDW", "mesh", "functional", "ecutwfc", "ecutrho", "degauss"});

struct ForeignRun {
  Location file;
  RunOutput output;
  crystal::Frame frame;

  bool good() const { return output.status == Status::ok; }
  bool relaxes_cell() const {
    return output.ions_relax &&
           (output.number("ISIF") >= 3 || output.settings.contains("press_conv_thr"));
  }
  std::string method() const {
    std::string text = join(output.potentials, ", ") + ';';
    for (const char* setting : kMethodSettings) {
      const auto found = output.settings.find(setting);
      if (found != output.settings.end() && found->second != "--")
        text += fmt::format(" {}={}", setting, found->second);
    }
    return text;
  }
};

using RunSet = std::vector<const ForeignRun*>;

[[noreturn]] void refuse_bad(const ForeignRun& run) {
  throw InputError(run.file,
                   "the run's status is {}, and no good run of the same cell is given; finish it "
                   "or leave it out",
                   name(run.output.status));
}

ForeignRun read_foreign(const fs::path& path) {
  ForeignRun run{{path.string()}};
  std::optional<RunOutput> output = read_output(path);
  if (!output) throw InputError(run.file, "this is neither an OUTCAR nor the output of pw.x");
  run.output = std::move(*output);
  if (!run.output.result()) refuse_bad(run);
  const std::optional<crystal::Frame> frame = run.output.frame(*run.output.result());
  if (!frame && !run.good()) refuse_bad(run);
  if (!frame || std::ranges::any_of(frame->structure.symbols,
                                    [](const auto& s) { return chem::atomic_number(s) == 0; }))
    throw InputError(run.file, "it lacks the species, energy, forces or stress of its cell");
  run.frame = *frame;
  return run;
}

Eigen::Matrix3d strain_between(const ForeignRun& from, const ForeignRun& to) {
  const Eigen::Matrix3d f = crystal::deformation(from.frame.structure, to.frame.structure);
  return (f.transpose() * f - Eigen::Matrix3d::Identity()) / 2;
}

bool is_copy(const ForeignRun& a, const ForeignRun& b) {
  return a.output.program == b.output.program &&
         a.frame.structure.symbols == b.frame.structure.symbols &&
         strain_between(a, b).cwiseAbs().maxCoeff() < kCopyStrain &&
         crystal::longest(crystal::displacements(a.frame.structure, b.frame.structure)) <
             kCopyDisplacementA;
}

/// Drops the bad runs that were done again, and refuses the others.
void drop_replaced(RunSet& runs) {
  for (const ForeignRun* bad : runs) {
    const auto replaces = [&](const ForeignRun* run) {
      return run->good() && (bad->relaxes_cell() ? run->relaxes_cell()
                                                 : strain_between(*bad, *run).norm() < kNoStrain);
    };
    if (!bad->good() && std::ranges::none_of(runs, replaces)) refuse_bad(*bad);
  }
  std::erase_if(runs, [](const ForeignRun* run) { return !run->good(); });
}

/// The best relaxed cell; failing that, the one in the midst of the others.
const ForeignRun& reference_of(const RunSet& runs) {
  const auto rank = [&](const ForeignRun* run) {
    // A last relaxation that ends where it began has no Pulay stress.
    if (run->relaxes_cell())
      return std::pair(0, (run->output.last->cell - run->output.first->cell).norm() +
                              1e-3 * run->frame.stress.norm());
    double distance = 0;
    for (const ForeignRun* other : runs) distance += strain_between(*run, *other).norm();
    return std::pair(1, distance);
  };
  return **std::ranges::min_element(runs, {}, rank);
}

/// True if the strains come in opposite pairs. If only some do, and the cell's symmetry does not
/// stand in for the others, a run is missing.
bool check_pairs(const ForeignRun& reference, const RunSet& strained) {
  const auto is_given = [&](const Eigen::Matrix3d& strain) {
    return std::ranges::any_of(strained, [&](const ForeignRun* run) {
      return (strain_between(reference, *run) - strain).norm() < 0.2 * strain.norm();
    });
  };
  if (std::ranges::none_of(strained, [&](const ForeignRun* run) {
        return is_given(-strain_between(reference, *run));
      }))
    return false;
  const auto symmetries = crystal::axis_symmetries(reference.frame.structure, 1e-3);
  for (const ForeignRun* run : strained) {
    const Eigen::Matrix3d opposite = -strain_between(reference, *run);
    const auto stands_in = [&](const crystal::Operation& op) {
      return is_given(op.rotation * opposite * op.rotation.transpose());
    };
    if (!is_given(opposite) && std::ranges::none_of(symmetries, stands_in))
      throw InputError(run->file, "the run with the opposite strain is missing from the set");
  }
  return true;
}

/// Three constants are fitted only where the cell itself is cubic, elements included.
elastic::Fit fit_set(const ForeignRun& reference, const RunSet& strained) {
  std::vector<crystal::Frame> frames;
  for (const ForeignRun* run : strained) frames.push_back(run->frame);
  const crystal::Structure& cell = reference.frame.structure;
  const crystal::Axes axes = crystal::parent_axes(cell);
  constexpr std::size_t kCubicRotations = 24;
  const bool cubic =
      axes.system == crystal::System::cubic &&
      crystal::axis_symmetries(cell.deformed(axes.rotation), 1e-3).size() >= kCubicRotations;
  try {
    return elastic::fit_strains(reference.frame, frames,
                                cubic ? elastic::Assume::cubic : elastic::Assume::nothing);
  } catch (const InputError& error) {
    throw InputError(reference.file, "its strain set is incomplete: {}", error.what());
  }
}

Json row_without_tensor(const ForeignRun& run) {
  Json row = elastic::export_fields(elastic::imported(run.frame, {elastic::Tensor::Identity()}));
  const std::set<std::string> known = {"atoms", "volume_A3_per_atom", "density_g_cm3",
                                       "energy_eV_per_atom", "residual_stress_GPa"};
  for (auto it = row.begin(); it != row.end(); ++it)
    if (!known.contains(it.key())) *it = nullptr;
  row["flags"] = Json::array({"no_tensor"});
  return row;
}

Json row_of_set(const ForeignRun& reference, const RunSet& strained) {
  const ForeignRun& first = *strained.front();
  for (const ForeignRun* run : strained) {
    if (run->method() != first.method())
      throw InputError(run->file, "its settings ({}) differ from those of {} ({})", run->method(),
                       first.file.file, first.method());
  }
  // An offset in the reference's stress cancels between opposite strains, and only there.
  const bool paired = check_pairs(reference, strained);
  const bool mixed = reference.method() != first.method();
  if (mixed && !paired)
    throw InputError(reference.file,
                     "its settings ({}) differ from those of its strained cells ({})",
                     reference.method(), first.method());
  Json row =
      elastic::export_fields(elastic::imported(reference.frame, fit_set(reference, strained)));
  if (mixed) row["flags"].push_back("mixed_settings");
  // Only a guided campaign knows how to correct its single points for the forces left in them.
  constexpr double kRelaxedForceEvA = 0.005;
  if (std::ranges::any_of(strained, [](const ForeignRun* run) {
        return !run->output.ions_relax && crystal::longest(run->frame.forces) > kRelaxedForceEvA;
      }))
    row["flags"].push_back("residual_forces");
  return row;
}

Imported import_set(RunSet runs) {
  drop_replaced(runs);
  const ForeignRun& reference = reference_of(runs);
  std::erase_if(runs, [&](const ForeignRun* run) {
    return run->relaxes_cell() || strain_between(reference, *run).norm() < kNoStrain;
  });

  Imported result;
  Json& row = result.row;
  if (reference.output.tensor) {
    row = elastic::export_fields(
        elastic::imported(reference.frame, elastic::symmetrised(*reference.output.tensor)));
    row["fit_residual_GPa"] = nullptr;
  } else {
    row = runs.empty() ? row_without_tensor(reference) : row_of_set(reference, runs);
  }
  runs.insert(runs.begin(), &reference);

  const RunOutput& output = reference.output;
  const std::string formula = chem::Composition::of_atoms(output.symbols).formula();
  double largest_force = 0;
  for (const ForeignRun* run : runs) {
    largest_force = std::max(largest_force, crystal::longest(run->frame.forces));
    result.frames +=
        crystal::to_extxyz(run->frame, {{"formula", formula},
                                        {"engine", output.program},
                                        {"label", run == &reference ? "reference" : "strained"}});
  }
  if (output.number("ENCUT") < kCutoffFactor * output.number("ENMAX") - 0.1)
    row["flags"].push_back("low_cutoff");
  add_force_columns(row, largest_force);
  row["evaluations"] = nullptr;
  row["code_version"] = output.version;
  row["runs"] = runs.size();
  row["engine"] = output.program;
  row["engine_settings"] = runs.back()->method();
  result.name = formula + '@' +
                fingerprint({Json(reference.frame), reference.method(), output.tensor.has_value()})
                    .substr(0, 6);
  return result;
}

/// The name comes first: an archive that holds an OUTCAR also starts like one.
bool is_output(const fs::path& file) {
  std::string name = file.filename().string();
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  const bool outcar = contains(name, "OUTCAR") && !name.ends_with(".tar");
  const bool log = name.ends_with(".out") || name.ends_with(".pwo") || name.ends_with(".log");
  return (outcar || log) && fs::is_regular_file(file) &&
         program_of(file) == (outcar ? "vasp" : "espresso");
}

}  // namespace

std::vector<fs::path> find_outputs(const fs::path& path, std::size_t most) {
  std::vector<fs::path> files;
  if (!fs::is_directory(path)) {
    if (!program_of(path).empty()) files.push_back(path);
    return files;
  }
  for (const auto& entry : fs::recursive_directory_iterator(path)) {
    if (is_output(entry.path())) files.push_back(entry.path());
    if (files.size() == most) break;
  }
  std::ranges::sort(files);
  return files;
}

std::vector<Imported> import_runs(const std::vector<fs::path>& files) {
  std::vector<ForeignRun> runs;
  std::set<fs::path> seen;
  for (const fs::path& file : files)
    if (seen.insert(fs::weakly_canonical(file)).second) runs.push_back(read_foreign(file));

  std::vector<RunSet> sets;
  for (const ForeignRun& run : runs) {
    const auto home = std::ranges::find_if(sets, [&](const RunSet& set) {
      return !run.output.displaces_ions && !set.front()->output.displaces_ions &&
             is_copy(*set.front(), run);
    });
    (home == sets.end() ? sets.emplace_back() : *home).push_back(&run);
  }
  std::vector<Imported> imported;
  std::ranges::transform(sets, std::back_inserter(imported), import_set);
  return imported;
}

}  // namespace hteflow::codes
