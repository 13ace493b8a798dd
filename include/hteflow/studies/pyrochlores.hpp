#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hteflow/crystal/sqs.hpp"
#include "hteflow/studies/force_engine.hpp"

/// The parts of the study of A2B2O7 oxides. Every cell is a cube of 88 atoms: 16 A, 16 B, 56 O.
namespace hteflow::studies::pyrochlores {

inline constexpr int kFormulaUnits = 8;
inline constexpr int kCations = 32;

struct Compound {
  std::string a;
  std::string b;
  double radius_a_A = 0;  ///< Shannon's, for 3+ with eight neighbours
  double radius_b_A = 0;  ///< for 4+ with six

  /// As chemists write it: "Gd2Ti2O7".
  std::string label() const { return a + "2" + b + "2O7"; }
  /// As candidates are named: "Gd2O7Ti2".
  std::string formula() const { return chem::Composition::parse(label()).formula(); }
};

/// Space group Fd-3m, with the lattice constant and x that the radii suggest.
crystal::Structure ordered_cell(const Compound& compound);
/// The position x of the 48f oxygen, with B at the origin, in a relaxed `ordered_cell`. It is
/// 0.3125 for regular octahedra and 0.375 for fluorite.
double oxygen_parameter(const Compound& compound, const crystal::Structure& relaxed);

/// Fluorite with A and B on one sublattice, and oxygen and an eighth of vacancies on the other.
crystal::Sqs search_fluorite(std::uint64_t seed);
crystal::Structure disordered_cell(const Compound& compound, const crystal::Sqs& sqs, double a_A);

/// The strongest Bragg peak of the cations, in any orientation: 1 for a perfect lattice, and
/// about 0.4 for a glass of this size.
double crystallinity(const crystal::Structure& cell);

/// Relaxed fluorite lies above this crystallinity, and a glass below.
inline constexpr double kCrystalline = 0.55;

struct MeltSchedule {
  double melt_K = 0;
  double end_K = 0;
  double step_fs = 0;
  int melt_steps = 0;
  int quench_steps = 0;
  int segment_steps = 0;
};

struct Glass {
  /// Nothing if the cell did not melt, even when it was heated further.
  std::optional<crystal::Frame> frame;
  double melt_K = 0;    ///< the temperature that it took
  double travel_A = 0;  ///< rms distance of the cations from their sites, at the end of the melt

  bool recrystallised() const { return frame && crystallinity(frame->structure) >= kCrystalline; }
};

/// Runs of an engine that are still to be made.
struct Remaining {
  int relaxations = 0;
  int steps = 0;  ///< of dynamics
};

/// Melts a cell at its volume, checks that it has melted, quenches and relaxes it. Returns nothing,
/// and adds to `remaining`, while tasks are outstanding.
std::optional<Glass> melt_and_quench(const crystal::Structure& start, const MeltSchedule& schedule,
                                     std::uint64_t seed, const ForceEngine& engine, Plan& plan,
                                     Remaining& remaining);

/// A measured critical temperature of amorphization.
struct MeasuredTc {
  std::string formula;
  double Tc_K = 0;
};

/// From a table with the columns `formula` and `Tc_K`. Throws InputError with the line at fault.
std::vector<MeasuredTc> read_tc_table(const fs::path& path);

/// The feature search for all compounds and for those with `family` on the B site. Each finished
/// candidate is given the fact {"Tc": fields for its row}.
campaign::Review review_tc(const std::vector<MeasuredTc>& measured, const std::string& family,
                           const std::vector<campaign::Candidate>& candidates, Plan& plan);

inline constexpr auto kTcTask = "pyrochlores.tc";
Json run_tc_task(const Task& task, const TaskContext& context);

}  // namespace hteflow::studies::pyrochlores
