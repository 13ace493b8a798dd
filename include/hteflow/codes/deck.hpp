#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hteflow/base/error.hpp"
#include "hteflow/base/json.hpp"
#include "hteflow/crystal/structure.hpp"

namespace hteflow::codes {

/// A potential is not in its library.
class MissingFile : public InputError {
 public:
  using InputError::InputError;
};

/// What one run of a DFT program is to do.
enum class RunKind {
  point,     ///< one self-consistent solution
  ions,      ///< relax the ions in a fixed cell
  cell,      ///< relax the ions and the whole cell
  tensor,    ///< the program's own finite differences
  dynamics,  ///< at fixed volume
};

std::string_view name(RunKind kind);

/// Settings under the program's own names, as in ENCUT or system.ecutwfc.
using Tags = std::map<std::string, std::string>;

/// Reads lines of NAME = VALUE, several to a line between semicolons; # and ! start a comment.
Tags parse_tags(std::string_view text, const std::string& source);
/// A value in one spelling, if it is a Fortran number or logical: 1d-7 gives 1e-07, and T .TRUE.
std::string normal_value(std::string_view value);
/// A tag as a number; `fallback` if it is not set.
double tag_number(const Tags& tags, const std::string& tag, double fallback);

/// A collinear magnetic moment for each atom, in Bohr magnetons.
using Moments = std::vector<double>;

struct Mesh {
  std::array<int, 3> points{1, 1, 1};
  bool shifted = false;  ///< Monkhorst-Pack, not centred on Gamma

  int size() const { return points[0] * points[1] * points[2]; }
  /// As in "8x8x6".
  std::string str() const;
  bool operator==(const Mesh&) const = default;
};

/// An even mesh with about `density` k-points times atoms. It does not depend on the volume.
Mesh mesh_for(const crystal::Structure& structure, double density);

/// What repairs have done to the user's parallel settings, which are not part of a deck.
struct Layout {
  int wider_band_groups = 0;  ///< doublings of NCORE
  int fewer_pools = 0;        ///< halvings of KPAR

  bool no_band_groups = false;
};

/// Everything that decides the outcome of one run.
struct Deck {
  RunKind kind = RunKind::point;
  crystal::Structure structure;
  crystal::Vectors velocities;  ///< Å/fs; may be empty
  Tags tags;
  Mesh mesh;
  Layout layout;
  /// The potentials' names and the digests of their files and of the templates.
  std::map<std::string, std::string> sources;
  /// The symptom of each earlier attempt.
  std::vector<std::string> history;
  /// May a repair change cutoff, mesh or smearing? Only if all runs to compare are then redone.
  bool amendable = false;
  Moments moments;  ///< to start from; empty without spin, or where the user's tags give them
};

/// Where a run had got to.
struct Checkpoint {
  crystal::Structure structure;
  crystal::Vectors velocities;
  int steps = 0;  ///< since the start of the deck
};

/// How one run ended.
struct Diagnosis {
  /// Empty for a good run. Otherwise what went wrong, the most telling first.
  std::vector<std::string> symptoms;
  std::string detail;  ///< the program's own words, if it had any
  std::string version;
  int evaluations = 0;

  // A good run has these.
  std::optional<crystal::Frame> frame;
  std::optional<Eigen::MatrixXd> tensor;  ///< from RunKind::tensor
  double basis_volume_A3 = 0;             ///< of the cell that the plane waves were chosen for

  /// Of a bad run that can be continued, and of dynamics.
  std::optional<Checkpoint> checkpoint;
  /// Numbers that repairs go by: bands, electrons, cores, entropy_eV_per_atom. A deck with
  /// moments adds moment_muB_per_atom, and with RunKind::tensor strained_moment_muB_per_atom, the
  /// furthest from that in any strained cell.
  std::map<std::string, double> facts;
  Moments moments;  ///< at the end of a good run whose deck had some
};

void to_json(Json& json, const Deck& deck);
void from_json(const Json& json, Deck& deck);
void to_json(Json& json, const Checkpoint& checkpoint);
void from_json(const Json& json, Checkpoint& checkpoint);
void to_json(Json& json, const Diagnosis& diagnosis);
void from_json(const Json& json, Diagnosis& diagnosis);

}  // namespace hteflow::codes
