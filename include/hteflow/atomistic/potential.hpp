#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hteflow/crystal/structure.hpp"

namespace hteflow::atomistic {

/// Energy, forces and stress of one set of atoms as they move. It keeps a neighbour list and
/// scratch space between calls, so it belongs to one thread.
class Evaluator {
 public:
  virtual ~Evaluator() = default;
  /// Fills in the rest of `frame` from its structure.
  virtual void evaluate(crystal::Frame& frame) = 0;
};

/// An interatomic potential. It never changes, so threads may share it.
class Potential {
 public:
  virtual ~Potential() = default;

  virtual std::string name() const = 0;
  /// Empty for one that does not say, and finds out when it evaluates.
  virtual const std::vector<std::string>& elements() const = 0;
  /// For cells with these atoms in this order; the potential must outlive it. Calls `require`.
  virtual std::unique_ptr<Evaluator> evaluator(const std::vector<std::string>& symbols) const = 0;

  /// Throws InputError if one of the symbols is not among `elements`.
  void require(const std::vector<std::string>& symbols) const;
  /// For a single cell.
  crystal::Frame evaluate(const crystal::Structure& structure) const;

 protected:
  /// Each symbol's place in `elements`.
  std::vector<int> kinds_of(const std::vector<std::string>& symbols) const;
};

/// A potential whose energy is linear in its coefficients, so that least squares can fit them.
class LinearPotential : public Potential {
 public:
  /// The derivative of the energy by each coefficient, in the order of the file; last, the part of
  /// the energy that has no coefficient.
  virtual std::vector<double> energy_terms(const crystal::Structure& structure) const = 0;
};

/// The potential for BCC alloys of ten refractory metals, from the text of db/refractory10.pot.
/// Its zero of energy is the pure BCC metals. A damaged text is an InputError that names `source`.
std::unique_ptr<LinearPotential> load_refractory10(std::string_view text,
                                                   const std::string& source);

}  // namespace hteflow::atomistic
