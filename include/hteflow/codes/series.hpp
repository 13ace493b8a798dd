#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hteflow/codes/magnetism.hpp"
#include "hteflow/codes/program.hpp"
#include "hteflow/crystal/relaxer.hpp"

namespace hteflow::codes {

/// The diagnosis of a deck; or nothing, and the run is then scheduled.
using Runner = std::function<std::optional<Diagnosis>(const Deck&, const std::string& label)>;

/// What the runs of a series had in common, and what befell them.
struct SeriesRecord {
  double cutoff_eV = 0;
  bool low_cutoff = false;
  Mesh mesh;
  std::vector<std::string> potentials;
  std::string version;
  int runs = 0;
  int evaluations = 0;
  double largest_force_eV_A = 0;  ///< left in any cell
  std::vector<std::string> repairs;
  bool amended = false;  ///< a repair changed the mesh or a tag for all runs
  Tags amended_tags;
  std::optional<SpinState> spin;  ///< of the reference, if it started with moments
  bool spin_changed = false;      ///< in a later run, and a stronger start did not bring it back

  /// Takes in the series of another cell of the same alloy.
  void add(const SeriesRecord& other);
};

/// The runs of one cell, with their repairs. It keeps nothing between calls that it could not
/// work out again: the same diagnoses always lead to the same decks, in whatever order they came.
/// Methods return nothing while runs are outstanding, and throw Failure when one is past repair.
class Series final : public crystal::Relaxer {
 public:
  Series(const Program& program, Runner runner) : program_(&program), runner_(std::move(runner)) {}

  /// No repair changes the cutoff, mesh or smearing here, so that energies can be compared.
  std::optional<crystal::Relaxed> relax(const crystal::Request& request) override;
  /// A good diagnosis for any deck.
  std::optional<Diagnosis> solve(Deck deck, const std::string& label);

  /// The program's own elastic tensor of a relaxed cell.
  std::optional<Eigen::MatrixXd> own_tensor(const crystal::Structure& reference);

  /// Calls `protocol`, whose runs are to be compared with each other, and so get the mesh of
  /// `ideal`. When a repair changes cutoff, mesh or smearing, it is called again to redo all runs
  /// with that.
  void with_one_method(const crystal::Structure& ideal, const std::function<void()>& protocol);
  /// Within that: whether the k-points have every symmetry of the cell. Only then has a strain's
  /// image the same stress; otherwise the mesh's error, which cancels between opposite strains,
  /// would be doubled.
  bool mesh_has_symmetries_of(const crystal::Structure& ideal) const;
  /// Keeps the program from symmetrising the forces and stress of later runs.
  void forgo_symmetry();

  /// Gives the cell spin. The first request is then the reference, and is to be answered before
  /// the next is made. Later runs start from its moments, or go without spin if it has lost them.
  void start_from(Moments moments) { first_moments_ = std::move(moments); }
  /// For a cell that is known to lose its moments, even if the user's tags ask for spin.
  void forgo_spin() { without_spin_ = true; }

  /// After `with_one_method`.
  SeriesRecord record(const crystal::Structure& cell) const;

 private:
  Deck deck_for(RunKind kind, const crystal::Structure& structure);
  std::optional<crystal::Frame> solve_for_frame(RunKind kind, const crystal::Structure& start,
                                                const std::string& label);
  std::optional<crystal::Frame> relax_cell(crystal::Structure start, const std::string& label);
  std::optional<crystal::Frame> relax_volume(crystal::Structure start, const std::string& label);
  std::optional<crystal::Frame> answer(const crystal::Request& request, const std::string& label);
  std::optional<crystal::Frame> answer_with_spin(const crystal::Request& request);
  Moments starting_moments() const;
  void amend(const Deck& before, const Deck& after);
  double tolerance_GPa() const;

  const Program* program_;
  Runner runner_;
  bool amendable_ = false;
  bool waiting_ = false;  ///< for a run that was asked for earlier in this round
  int round_ = 0;
  Tags amended_tags_;
  std::optional<Mesh> mesh_;

  Moments first_moments_;
  double moment_factor_ = 1;
  std::optional<SpinState> reference_spin_;
  SpinState last_spin_;  ///< of the last good run
  bool spin_changed_ = false;
  bool without_spin_ = false;

  std::vector<std::string> repairs_;
  std::string version_;
  int evaluations_ = 0;
  int runs_ = 0;
  double largest_force_eV_A_ = 0;
};

/// The dataset's columns and flags for a series.
void add_series_columns(Json& row, const SeriesRecord& record);
/// The moments of an alloy, as the mean over its cells; null for those that had no spin.
void add_spin_columns(Json& row, const std::vector<SpinState>& cells);
/// Adds the largest force left in a row's cells, and a flag if its ions cannot be called relaxed.
void add_force_columns(Json& row, double largest_force_eV_A);

}  // namespace hteflow::codes
