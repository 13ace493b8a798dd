#include "hteflow/codes/program.hpp"

#include <algorithm>
#include <cmath>

namespace hteflow::codes {

Keys Program::common_keys(const std::string& name, const std::string& command) {
  using enum Key::Type;
  return {
      {name + ".command", list, Json::array({command}),
       "The program and its arguments, one word each"},
      {name + ".potentials", map, Json::object(),
       "Other potentials than the recommended, by element"},
      {name + ".kpoint_density",
       number,
       nullptr,
       "K-points times atoms; unset: 7000 for metals, 700 for oxides",
       {},
       1,
       1e6},
      {name + ".mesh",
       numbers,
       nullptr,
       "One k-point mesh for every cell, as in [4, 4, 4]",
       {},
       1,
       200},
      {name + ".allow_low_cutoff", flag, false,
       "Accept a cutoff too low for stresses, and flag the rows"},
      {name + ".stress_tolerance_GPa",
       number,
       0.1,
       "The cell is relaxed again until its stress is below this",
       {},
       0.001,
       10},
      {name + ".max_repairs",
       integer,
       8,
       "Repairs of one run before its candidate fails",
       {},
       0,
       100},
      {name + ".frozen_after_h",
       number,
       6,
       "Kill a run that has printed nothing for this long",
       {},
       1e-4,
       1000},
      {name + ".keep", list, Json::array(),
       "Large files not to delete after a run, such as CHGCAR"},
  };
}

double Program::kpoint_density() const {
  if (settings_->has(key("kpoint_density"))) return settings_->number(key("kpoint_density"));
  return material_ == Material::metal ? 7000 : 700;
}

Deck Program::deck(RunKind kind, const crystal::Structure& structure,
                   const Moments& moments) const {
  const std::vector<std::string> elements = species_of(structure);
  Deck deck{.kind = kind,
            .structure = structure,
            .tags = tags(kind, elements),
            .sources = sources(elements),
            .moments = moments};
  if (!moments.empty())
    for (const auto& [tag, value] : with_spin()) deck.tags[tag] = value;
  require_fit(deck);
  // Dynamics only prepares a geometry, for which the Gamma point is enough.
  if (kind != RunKind::dynamics)
    deck.mesh = fixed_mesh().value_or(mesh_for(structure, kpoint_density()));
  return deck;
}

std::optional<Mesh> Program::fixed_mesh() const {
  const std::vector<double> points = settings_->numbers(key("mesh"));
  if (points.empty()) return std::nullopt;
  if (points.size() != 3 ||
      std::ranges::any_of(points, [](double n) { return n != std::floor(n); }))
    settings_->reject(key("mesh"), "expected three whole numbers");
  Mesh mesh;
  std::ranges::transform(points, mesh.points.begin(), [](double n) { return static_cast<int>(n); });
  return mesh;
}

std::vector<std::string> Program::potential_names(const std::vector<std::string>& elements) const {
  const auto all = sources(elements);
  std::vector<std::string> names;
  names.reserve(elements.size());
  for (const std::string& element : elements)
    names.push_back(all.at(element).substr(0, all.at(element).rfind(' ')));
  return names;
}

std::string Program::chosen_potentials() const {
  std::string text;
  for (const auto& [element, potential] : settings_->map(key("potentials")))
    text += (text.empty() ? " except " : ", ") + potential;
  return text;
}

std::vector<std::string> species_of(const crystal::Structure& structure) {
  std::vector<std::string> species;
  for (const std::string& symbol : structure.symbols)
    if (std::ranges::find(species, symbol) == species.end()) species.push_back(symbol);
  return species;
}

}  // namespace hteflow::codes
