#pragma once

#include <map>
#include <optional>

#include "hteflow/executors/resources.hpp"
#include "store.hpp"

namespace hteflow::campaign {

/// The accounts of a campaign, in core-seconds.
class Ledger {
 public:
  explicit Ledger(Store& store);

  /// By jobs that have ended.
  double spent() const;
  /// The most that the open jobs can cost.
  double committed() const;
  /// What the open candidates are expected to cost still.
  double to_come() const;

  /// The cores that a job is charged for when it asks for `cores`.
  int allocation(int cores) const { return allocations_.value(std::to_string(cores), cores); }
  /// The most that one job can cost; its expected cost if it has no time limit.
  double reservation(const executors::Resources& resources, double expected_s) const;
  /// An estimate, corrected by how the finished tasks of that kind compared with theirs.
  double calibrated(const std::string& kind, double core_seconds) const;

  void charge(double core_seconds);
  /// Some sites hand out whole nodes, and charge for them.
  void note_allocation(int asked, int allocated);
  void note_finished(Id task, double core_seconds);

 private:
  Store& store_;
  Json allocations_;
  std::map<std::string, double> paces_;
};

}  // namespace hteflow::campaign
