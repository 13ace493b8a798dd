#include "cells.hpp"

#include "hteflow/base/text.hpp"
#include "hteflow/chem/enumerate.hpp"

namespace hteflow::studies::alloys {
namespace {

constexpr const char* kSizesKey = "sqs.atoms_by_prototype";

}  // namespace

Keys Cells::keys() {
  using enum Key::Type;
  return {
      {"sqs.lattice", text, "bcc", "The parent lattice", crystal::lattice_names()},
      {"sqs.atoms",
       integer,
       nullptr,
       "Atoms in every cell; if unset, 8, 16, 36, 32, 64 and 125 for the six usual prototypes",
       {},
       1,
       crystal::kMaxSqsAtoms},
      {kSizesKey, map, nullptr, "Exceptions to that, as in {AB: 16, ABCDE: 60}"},
      {"sqs.seed", integer, 1, "Seed of the search", {}, 0},
  };
}

Cells::Cells(const Settings& settings)
    : settings_(settings), lattice_(crystal::parse_lattice(settings.text("sqs.lattice"))) {
  for (const auto& [prototype, size] : settings.map(kSizesKey)) {
    try {
      const auto atoms = parse_integer(size).value_or(0);
      if (atoms < 1 || atoms > crystal::kMaxSqsAtoms) {
        throw InputError("expected 1 to {} atoms, found '{}'", crystal::kMaxSqsAtoms, size);
      }
      const auto ratios = chem::parse_prototype(prototype);
      crystal::check_atoms(ratios, static_cast<int>(atoms), lattice_);
      atoms_by_ratios_[ratios] = static_cast<int>(atoms);
    } catch (const InputError& error) {
      settings.reject(kSizesKey, fmt::format("{}: {}", prototype, error.what()));
    }
  }
}

int Cells::atoms(const chem::Composition& alloy) const {
  const auto ratios = crystal::ratios_of(alloy);
  if (const auto found = atoms_by_ratios_.find(ratios); found != atoms_by_ratios_.end()) {
    return found->second;
  }
  try {
    if (!settings_.has("sqs.atoms")) return crystal::default_atoms(ratios, lattice_);
    const auto atoms = static_cast<int>(settings_.integer("sqs.atoms"));
    crystal::check_atoms(ratios, atoms, lattice_);
    return atoms;
  } catch (const InputError& error) {
    settings_.reject("sqs.atoms", fmt::format("{}: {}", alloy.formula(), error.what()));
  }
}

std::optional<crystal::Sqs> Cells::sqs(const chem::Composition& alloy, Plan& plan) const {
  const Json* found = plan.need({.kind = kTaskKind,
                                 .input = {{"ratios", crystal::ratios_of(alloy)},
                                           {"atoms", atoms(alloy)},
                                           {"seed", settings_.value("sqs.seed")},
                                           {"lattice", settings_.value("sqs.lattice")}},
                                 .label = "sqs-" + alloy.prototype(),
                                 .nature = Task::Nature::preparing,
                                 .core_seconds = 1});
  return found ? std::optional(found->get<crystal::Sqs>()) : std::nullopt;
}

Json Cells::run(const Task& task) {
  const Json& input = task.input;
  return crystal::search_sqs(input.at("ratios"), input.at("atoms"), input.at("seed"),
                             crystal::parse_lattice(input.at("lattice").get<std::string>()));
}

}  // namespace hteflow::studies::alloys
