#pragma once

#include <cstddef>
#include <vector>

#include "newton.hpp"

namespace hteflow::calphad {

/// The lowest mixture of a growing pool of states that has the overall composition: a linear
/// program, solved by the revised simplex method.
class Hull {
 public:
  Hull(const PerElement& overall, std::size_t elements);

  /// Takes the energy at the model's current temperature.
  void add(const CompositionSet& state);
  void solve();

  /// False while no mixture of the pool has the overall composition.
  bool feasible() const;
  const PerElement& mu() const { return mu_; }
  /// The states of the mixture, with their amounts.
  std::vector<CompositionSet> sets() const;

 private:
  /// The first columns are the pure elements at a prohibitive energy, and have no model.
  struct Column {
    CompositionSet state;
    PerElement fractions{};
    double energy_per_atom = 0;
    double atoms = 1;
  };

  void pivot(std::size_t entering);

  std::size_t elements_;
  std::vector<Column> columns_;
  std::vector<std::size_t> basis_;
  std::vector<PerElement> inverse_;
  PerElement amounts_;
  PerElement mu_{};
};

}  // namespace hteflow::calphad
