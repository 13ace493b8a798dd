#include "hull.hpp"

#include <algorithm>
#include <limits>

namespace hteflow::calphad {
namespace {

constexpr double kProhibitiveEnergy = 1e5;
constexpr int kMaxPivots = 1000;

}  // namespace

Hull::Hull(const PerElement& overall, std::size_t elements)
    : elements_(elements), columns_(elements), inverse_(elements), amounts_(overall) {
  for (std::size_t e = 0; e < elements; ++e) {
    columns_[e].fractions[e] = inverse_[e][e] = 1;
    columns_[e].energy_per_atom = kProhibitiveEnergy;
    basis_.push_back(e);
  }
}

void Hull::add(const CompositionSet& state) {
  if (state.model->evaporated(state.y)) return;
  Column column{state, state.model->atoms(state.y)};
  column.atoms = total(column.fractions);
  for (double& fraction : column.fractions) fraction /= column.atoms;
  column.energy_per_atom = state.model->gibbs(state.y) / column.atoms;
  columns_.push_back(std::move(column));
}

void Hull::solve() {
  for (int pivots = 0; pivots < kMaxPivots; ++pivots) {
    mu_ = {};
    for (std::size_t row = 0; row < elements_; ++row) {
      for (std::size_t e = 0; e < elements_; ++e) {
        mu_[e] += columns_[basis_[row]].energy_per_atom * inverse_[row][e];
      }
    }
    std::size_t entering = columns_.size();
    double lowest = -1e-9;
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      const double height = columns_[c].energy_per_atom - dot(mu_, columns_[c].fractions);
      if (height >= lowest || std::ranges::find(basis_, c) != basis_.end()) continue;
      lowest = height;
      entering = c;
    }
    if (entering == columns_.size()) return;
    pivot(entering);
  }
}

void Hull::pivot(std::size_t entering) {
  PerElement direction{};
  std::size_t leaving = 0;
  double amount = std::numeric_limits<double>::infinity();
  // Fractions add up to 1, so the direction does too, and some row always limits it.
  for (std::size_t row = 0; row < elements_; ++row) {
    direction[row] = dot(inverse_[row], columns_[entering].fractions);
    if (direction[row] < 1e-9 || amounts_[row] / direction[row] >= amount) continue;
    amount = amounts_[row] / direction[row];
    leaving = row;
  }
  for (double& entry : inverse_[leaving]) entry /= direction[leaving];
  for (std::size_t row = 0; row < elements_; ++row) {
    if (row == leaving) continue;
    amounts_[row] = std::max(0.0, amounts_[row] - amount * direction[row]);
    for (std::size_t e = 0; e < elements_; ++e)
      inverse_[row][e] -= direction[row] * inverse_[leaving][e];
  }
  amounts_[leaving] = amount;
  basis_[leaving] = entering;
}

bool Hull::feasible() const {
  for (std::size_t row = 0; row < elements_; ++row) {
    if (basis_[row] < elements_ && amounts_[row] > 1e-12) return false;
  }
  return true;
}

std::vector<CompositionSet> Hull::sets() const {
  std::vector<CompositionSet> result;
  for (std::size_t row = 0; row < elements_; ++row) {
    const Column& column = columns_[basis_[row]];
    if (!column.state.model) continue;
    result.push_back(column.state);
    result.back().amount = amounts_[row] / column.atoms;
  }
  return result;
}

}  // namespace hteflow::calphad
