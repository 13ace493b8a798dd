#include "hteflow/elastic/measurement.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "hteflow/base/error.hpp"
#include "hteflow/base/units.hpp"

namespace hteflow::elastic {
namespace {

using crystal::System;

constexpr int kMeasurementFormat = 1;
constexpr std::array kSystemNames{"cubic", "hexagonal", "other"};

// docs/elastic.md explains each limit.
constexpr double kOffLatticeDisplacementA = 0.3;
constexpr double kOffLatticeShapeChange = 0.06;
constexpr double kLowSymmetryDistance = 0.15;
constexpr double kNoisyAsymmetry = 0.05;  // of the largest constant
constexpr double kResidualPressureGpa = 0.5;

std::optional<double> density_g_cm3(const crystal::Structure& structure,
                                    const chem::Tables& tables) {
  double mass_amu = 0;
  for (const std::string& symbol : structure.symbols) {
    if (!tables.has(symbol)) return std::nullopt;
    mass_amu += tables.element(symbol).mass_amu;
  }
  return mass_amu / structure.volume() * units::kGramsPerCm3PerAmuA3;
}

Json flags_of(const Measurement& m) {
  const Tensor& tensor = m.fit.tensor;
  Json flags = Json::array();
  const auto flag = [&](const char* name, bool raised) {
    if (raised) flags.push_back(name);
  };
  flag("unstable", !is_stable(tensor));
  flag("off_lattice", m.rms_displacement_A.value_or(0) > kOffLatticeDisplacementA ||
                          m.shape_change.value_or(0) > kOffLatticeShapeChange);
  flag("nonlinear", !m.smooth);
  flag("low_symmetry", m.axes.system == System::other ||
                           distance_from_projection(tensor, m.axes) > kLowSymmetryDistance);
  flag("noisy_fit", m.fit.asymmetry_GPa > kNoisyAsymmetry * tensor.cwiseAbs().maxCoeff());
  flag("residual_pressure", std::abs(m.reference.pressure_GPa()) > kResidualPressureGpa);
  return flags;
}

void add_moduli(Json& row, const std::optional<Moduli>& found) {
  const auto add = [&](const char* name, double Moduli::* field) {
    row[name] = found ? Json((*found).*field) : Json(nullptr);
  };
  add("B_GPa", &Moduli::B_GPa);
  add("G_GPa", &Moduli::G_GPa);
  add("E_GPa", &Moduli::E_GPa);
  add("nu", &Moduli::nu);
  add("Hv_GPa", &Moduli::Hv_GPa);
  add("pugh", &Moduli::pugh);
}

}  // namespace

Measurement imported(const crystal::Frame& reference, const Fit& fit) {
  return {reference, fit, crystal::parent_axes(reference.structure)};
}

Json export_fields(const Measurement& measurement, const chem::Tables& tables) {
  const Measurement& m = measurement;
  const crystal::Structure& cell = m.reference.structure;
  const Tensor alloy = projection(m.fit.tensor, m.axes);
  const bool stable = is_stable(m.fit.tensor);
  Json row = {{"atoms", cell.size()},
              {"volume_A3_per_atom", cell.volume() / cell.size()},
              {"density_g_cm3", or_null(density_g_cm3(cell, tables))},
              {"energy_eV_per_atom", m.reference.energy_eV / cell.size()},
              {"C11_GPa", alloy(0, 0)},
              {"C12_GPa", alloy(0, 1)},
              {"C44_GPa", alloy(3, 3)}};
  if (m.axes.system == System::hexagonal) {
    row["C13_GPa"] = alloy(0, 2);
    row["C33_GPa"] = alloy(2, 2);
  }
  add_moduli(row, stable ? moduli(alloy) : std::nullopt);
  row["stable"] = stable;
  row["flags"] = flags_of(m);
  row["rms_displacement_A"] = or_null(m.rms_displacement_A);
  row["projection_distance"] = distance_from_projection(m.fit.tensor, m.axes);
  row["fit_residual_GPa"] = m.fit.residual_GPa;
  row["asymmetry_GPa"] = m.fit.asymmetry_GPa;
  row["residual_stress_GPa"] = m.reference.stress.cwiseAbs().maxCoeff();
  row["restarts"] = m.restarts;
  row["evaluations"] = m.evaluations;
  row["C_GPa"] = crystal::rows_to_json(rotated(m.fit.tensor, m.axes.rotation));
  return row;
}

void to_json(Json& json, const Measurement& measurement) {
  const Measurement& m = measurement;
  json = {{"format", kMeasurementFormat},
          {"reference", m.reference},
          {"C_GPa", crystal::rows_to_json(m.fit.tensor)},
          {"residual_GPa", m.fit.residual_GPa},
          {"asymmetry_GPa", m.fit.asymmetry_GPa},
          {"system", kSystemNames.at(static_cast<std::size_t>(m.axes.system))},
          {"axes", crystal::rows_to_json(m.axes.rotation)},
          {"rms_displacement_A", or_null(m.rms_displacement_A)},
          {"shape_change", or_null(m.shape_change)},
          {"smooth", m.smooth},
          {"restarts", m.restarts},
          {"evaluations", m.evaluations}};
  if (m.one_sided) json["one_sided"] = true;
}

void from_json(const Json& json, Measurement& measurement) {
  const auto* system = std::ranges::find(kSystemNames, json.value("system", ""));
  if (json.value("format", 0) != kMeasurementFormat || system == kSystemNames.end() ||
      json.at("C_GPa").size() != 6 || json.at("axes").size() != 3)
    throw Error("a stored elastic measurement is damaged or not of format {}", kMeasurementFormat);
  Measurement& m = measurement;
  json.at("reference").get_to(m.reference);
  m.fit.tensor = crystal::rows_from_json(json.at("C_GPa"), 6);
  json.at("residual_GPa").get_to(m.fit.residual_GPa);
  json.at("asymmetry_GPa").get_to(m.fit.asymmetry_GPa);
  m.axes = {static_cast<System>(system - kSystemNames.begin()),
            crystal::rows_from_json(json.at("axes"), 3)};
  m.rms_displacement_A = member<double>(json, "rms_displacement_A");
  m.shape_change = member<double>(json, "shape_change");
  json.at("smooth").get_to(m.smooth);
  json.at("restarts").get_to(m.restarts);
  json.at("evaluations").get_to(m.evaluations);
  m.one_sided = json.contains("one_sided");
}

}  // namespace hteflow::elastic
