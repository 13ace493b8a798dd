#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hteflow/codes/program.hpp"

/// Collinear spin: which cells need it, what they start from, and what became of it.
namespace hteflow::codes {

/// More than half of the atoms are Cr, whose BCC lattice is antiferromagnetic.
bool is_rich_in_chromium(const std::vector<std::string>& symbols);
/// Rich in Cr, or with Fe, Co, Ni or Mn.
bool is_usually_magnetic(const std::vector<std::string>& symbols);

/// A cell with the moments that its first run starts from; none for a run without spin.
struct SpinCell {
  crystal::Structure structure;
  Moments moments;
};

/// The workflow's keys `magnetism` and `moments`, beside the tags that it sets for the program.
class Magnetism {
 public:
  static Keys keys();
  /// Throws InputError for settings that contradict each other.
  explicit Magnetism(const Program& program);

  /// Whether a cell of these atoms starts with moments from here.
  bool applies_to(const std::vector<std::string>& symbols) const;
  /// `ideal` has its atoms on their sites. A BCC cell whose periodic images would mix the two
  /// sublattices is doubled, if those are to be antiparallel.
  SpinCell start(const crystal::Structure& ideal, bool bcc) const;
  /// The settings as text; empty if they give no cell spin.
  std::string describe() const;

 private:
  enum class Mode { off, automatic, on };

  double moment_of(const std::string& element, bool rich_in_chromium) const;

  Mode mode_ = Mode::off;
  std::map<std::string, double> chosen_muB_;
};

/// What a run with spin ended with.
struct SpinState {
  std::optional<double> net_muB_per_atom;
  Moments moments;  ///< empty if the program printed none

  /// The mean size of the atoms' moments.
  std::optional<double> local_muB() const;
  /// The solution is that of a run without spin.
  bool is_lost() const;
  /// Whether the two are further apart than a small strain takes one state. Turning all moments
  /// over changes nothing.
  bool differs_from(const SpinState& reference) const;
};

SpinState spin_state(const Diagnosis& diagnosis);

}  // namespace hteflow::codes
