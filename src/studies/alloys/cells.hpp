#pragma once

#include <map>

#include "hteflow/crystal/sqs.hpp"
#include "hteflow/studies/engine.hpp"

namespace hteflow::studies::alloys {

/// The SQS cells of a campaign. There is one search for each prototype.
class Cells {
 public:
  static constexpr const char* kTaskKind = "sqs";

  static Keys keys();
  explicit Cells(const Settings& settings);

  crystal::Lattice lattice() const { return lattice_; }
  /// Throws InputError if the size does not fit the alloy.
  int atoms(const chem::Composition& alloy) const;
  /// Nothing until the search is done.
  std::optional<crystal::Sqs> sqs(const chem::Composition& alloy, Plan& plan) const;

  static Json run(const Task& task);

 private:
  const Settings& settings_;
  crystal::Lattice lattice_;
  std::map<std::vector<std::int64_t>, int> atoms_by_ratios_;
};

}  // namespace hteflow::studies::alloys
