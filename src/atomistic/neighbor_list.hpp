#pragma once

#include <Eigen/Core>

#include <span>
#include <vector>

#include "hteflow/crystal/structure.hpp"

namespace hteflow::atomistic {

/// The bonds of a cell that moves. It holds all within the cutoff and some beyond, and searches
/// anew only when the atoms or the cell have used up that margin.
class NeighborList {
 public:
  struct Entry {
    int to = 0;
    int image = 0;
  };

  explicit NeighborList(double cutoff_A) : cutoff_A_(cutoff_A) {}

  void update(const crystal::Structure& structure);

  std::span<const Entry> of(int atom) const {
    return {entries_.data() + first_[atom], entries_.data() + first_[atom + 1]};
  }
  Eigen::Vector3d vector(int atom, const Entry& entry) const {
    return (positions_.row(entry.to) - positions_.row(atom) + shifts_.row(entry.image)).transpose();
  }

 private:
  bool covers(const crystal::Structure& structure) const;
  void search(const crystal::Structure& structure);

  double cutoff_A_;
  crystal::Structure searched_;
  std::vector<Entry> entries_;
  std::vector<std::size_t> first_;
  crystal::Vectors images_;  ///< in cell vectors
  crystal::Vectors shifts_;  ///< the same in Å
  crystal::Vectors positions_;
};

/// Adds up the forces and the stress from the derivative of the energy by each bond vector.
class ForceSum {
 public:
  explicit ForceSum(int atoms) : forces_(crystal::Vectors::Zero(atoms, 3)) {}

  void add(int from, int to, const Eigen::Vector3d& bond, const Eigen::Vector3d& derivative) {
    forces_.row(from) += derivative;
    forces_.row(to) -= derivative;
    virial_.noalias() += derivative * bond.transpose();
  }
  /// Throws Failure("collapsed") if the result is not finite, as when two atoms coincide.
  void finish(double energy_eV, crystal::Frame& frame);

 private:
  crystal::Vectors forces_;
  Eigen::Matrix3d virial_ = Eigen::Matrix3d::Zero();
};

}  // namespace hteflow::atomistic
