#include "hteflow/codes/output.hpp"

#include <Eigen/LU>
#include <array>
#include <cmath>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/codes/lines.hpp"
#include "output_reader.hpp"

namespace hteflow::codes {
namespace {

/// Small enough to stay in the second-level cache between the read and the scan.
constexpr std::size_t kChunkBytes = std::size_t{1} << 17;

/// A file that ends within its first line counts as an OUTCAR.
std::string_view program_in(std::string_view head) {
  if (contains(head, "Program PWSCF")) return "espresso";
  const std::string_view text = trim(head);
  const bool cut_in_first_line = std::string_view("vasp.").starts_with(text) ||
                                 std::string_view("Program PWSCF").starts_with(text);
  // Standard output has the version line too, but not at its start, and none of the rest.
  const bool outcar = cut_in_first_line || text.starts_with("vasp.") ||
                      contains(head, " POTCAR:  ") || contains(head, "NIONS =");
  return outcar ? "vasp" : "";
}

std::unique_ptr<OutputReader> reader_for(std::string_view head, const StepHandler& on_step) {
  const std::string_view program = program_in(head);
  if (program.empty()) return nullptr;
  return program == "vasp" ? outcar_reader(on_step) : pw_reader(on_step);
}

}  // namespace

std::string_view name(Status status) {
  static constexpr std::array<std::string_view, 6> kNames = {
      "error", "truncated", "stopped", "scf_unconverged", "ionic_unconverged", "ok"};
  return kNames.at(static_cast<std::size_t>(status));
}

double Step::volume() const { return std::abs(cell.determinant()); }

double RunOutput::number(const std::string& setting) const {
  const auto found = settings.find(setting);
  return found == settings.end() ? kMissing : number_after(found->second, "");
}

std::optional<crystal::Frame> RunOutput::frame(const Step& step) const {
  const bool complete = ions > 0 && std::ssize(symbols) == ions && step.positions.rows() == ions &&
                        step.forces.rows() == ions && std::isfinite(step.energy_eV) &&
                        step.cell.allFinite() && step.positions.allFinite() &&
                        step.forces.allFinite() && step.stress.allFinite();
  if (!complete) return std::nullopt;
  return crystal::Frame{
      {step.cell, symbols, step.positions}, step.energy_eV, step.forces, step.stress};
}

void OutputReader::add_step(const Step& step) {
  if (out_.last && step.energy_eV - out_.last->energy_eV > out_.largest_rise_eV)
    out_.largest_rise_eV = step.energy_eV - out_.last->energy_eV;
  if (!out_.first) out_.first = step;
  out_.last = step;
  ++out_.ionic_steps;
  if (on_step_) on_step_(step);
}

void OutputReader::set_ions(double count) {
  if (count > kMaxIons) throw InputError("{:.0f} ions are over the limit of {}", count, kMaxIons);
  out_.ions = count >= 1 ? static_cast<int>(count) : 0;
}

RunOutput OutputReader::conclude(bool error, bool scf_converged) {
  const std::array<std::pair<bool, Status>, 6> signs = {{
      {error, Status::error},
      {!out_.finished, Status::truncated},
      {out_.stop_requested, Status::stopped},
      {!scf_converged, Status::scf_unconverged},
      {!out_.last, Status::error},
      {out_.ions_relax && !out_.reached_accuracy, Status::ionic_unconverged},
  }};
  const auto* const sign = std::ranges::find_if(signs, [](const auto& s) { return s.first; });
  out_.status = sign == signs.end() ? Status::ok : sign->second;

  if (const auto& step = out_.result()) {
    const auto warn = [&](bool missing, std::string_view what) {
      if (missing) out_.warnings.push_back(fmt::format("the {} is absent or overflowed", what));
    };
    warn(std::isnan(step->energy_eV), "energy");
    warn(!step->cell.allFinite(), "cell");
    warn(!step->stress.allFinite(), "stress");
    warn(!step->forces.allFinite(), "force on an ion");
    warn(out_.tensor && !out_.tensor->allFinite(), "value of an elastic constant");
  }
  if (out_.status != Status::ok || (out_.tensor && !out_.tensor->allFinite())) out_.tensor.reset();
  return std::move(out_);
}

std::string_view program_of(const fs::path& path) {
  std::string head(kChunkBytes, '\0');
  head.resize(FileReader(path).read(head.data(), head.size()));
  return program_in(head);
}

std::optional<RunOutput> read_output(const fs::path& path, const StepHandler& on_step) {
  FileReader file(path);
  std::string buffer(kChunkBytes, '\0');
  std::size_t size = file.read(buffer.data(), buffer.size());
  const auto reader = reader_for({buffer.data(), size}, on_step);
  if (!reader) return std::nullopt;
  for (; size > 0; size = file.read(buffer.data(), buffer.size())) {
    try {
      reader->feed({buffer.data(), size});
    } catch (const InputError& error) {
      throw InputError(Location{path.string()}, "{}", error.what());
    }
  }
  return reader->finish(file.cut_off());
}

std::optional<RunOutput> parse_output(std::string_view text) {
  const auto reader = reader_for(text.substr(0, kChunkBytes), {});
  if (!reader) return std::nullopt;
  reader->feed(text);
  return reader->finish(false);
}

}  // namespace hteflow::codes
