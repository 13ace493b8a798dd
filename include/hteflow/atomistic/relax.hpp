#pragma once

#include <memory>
#include <optional>

#include "hteflow/atomistic/potential.hpp"
#include "hteflow/crystal/relaxer.hpp"

namespace hteflow::atomistic {

struct Convergence {
  double force_eV_A = 1e-3;  ///< on every atom
  double stress_GPa = 5e-3;  ///< on every component that is free
  int max_evaluations = 3000;
};

/// Relaxes cells on any potential. What it learns of the curvature in one request speeds up the
/// strained copies that follow, so use one object for each cell and thread.
class PotentialRelaxer : public crystal::Relaxer {
 public:
  explicit PotentialRelaxer(const Potential& potential, Convergence convergence = {});
  ~PotentialRelaxer() override;

  /// Always has a value. Throws Failure("unconverged") or Failure("collapsed").
  std::optional<crystal::Relaxed> relax(const crystal::Request& request) override;
  bool immediate() const override { return true; }

 private:
  struct Memory;

  const Potential* potential_;
  Convergence convergence_;
  std::unique_ptr<Memory> memory_;
};

}  // namespace hteflow::atomistic
