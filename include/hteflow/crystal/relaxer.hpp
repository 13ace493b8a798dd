#pragma once

#include <Eigen/Core>

#include <optional>
#include <string>

#include "hteflow/crystal/structure.hpp"

namespace hteflow::crystal {

/// What may move in a relaxation.
enum class Freedom {
  nothing,
  ions,
  volume,  ///< ions and volume, with the shape held
  cell,    ///< ions and the whole cell
};

struct Request {
  /// Unique within one measurement and fit for a folder name: "reference", "xx-plus", ...
  std::string label;
  Structure start;
  Freedom free = Freedom::ions;
  /// Set for a strained cell: the cell it was strained from. All runs that share it must share
  /// their numerical settings, such as the k-point mesh.
  std::optional<Eigen::Matrix3d> unstrained_cell;
};

struct Relaxed {
  Frame frame;          ///< the atoms of the request in their order; positions may be wrapped
  int evaluations = 0;  ///< of forces
};

/// An engine, as a protocol of relaxations and strains sees it.
class Relaxer {
 public:
  virtual ~Relaxer() = default;

  /// Nothing means "scheduled, not done yet". Throws Failure if the relaxation cannot be done.
  virtual std::optional<Relaxed> relax(const Request& request) = 0;

  /// True if `relax` always answers at once, so that one result may give the start of the next.
  virtual bool immediate() const { return false; }
};

}  // namespace hteflow::crystal
