#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hteflow/codes/program.hpp"
#include "hteflow/elastic/guided.hpp"

namespace hteflow::codes {

/// The verdict of a deck; or nothing, and the run is then scheduled.
using Runner = std::function<std::optional<Verdict>(const Deck&, const std::string& label)>;

/// The runs of one cell, with their repairs. It keeps nothing between calls that it could not
/// work out again: the same verdicts always lead to the same decks, in whatever order they came.
/// Methods return nothing while runs are outstanding, and throw Failure when one is past repair.
class Series final : public elastic::Relaxer {
 public:
  Series(const Program& program, Runner runner,
         const chem::Tables& tables = chem::Tables::builtin())
      : program_(&program), runner_(std::move(runner)), tables_(&tables) {}

  /// No repair changes the cutoff, mesh or smearing here, so that energies can be compared.
  std::optional<elastic::Relaxed> relax(const elastic::Request& request) override;
  /// A good verdict for any deck.
  std::optional<Verdict> solve(Deck deck, const std::string& label);

  enum class Method { strains, finite_differences };
  /// The dataset's columns. A repair of cutoff, mesh or smearing starts all runs again with it.
  /// With an advisor, the strains are single points that it guides.
  std::optional<Json> measure(const crystal::Structure& ideal, const elastic::Options& options,
                              Method method, const elastic::Advisor& advisor = {});

  /// Has a repair changed the mesh or a tag for all runs?
  bool amended() const { return round_ > 0; }
  const Tags& amended_tags() const { return amended_tags_; }

 private:
  Deck deck_for(Job job, const crystal::Structure& structure);
  std::optional<crystal::Frame> solve_for_frame(Job job, const crystal::Structure& start,
                                                const std::string& label);
  std::optional<crystal::Frame> relax_cell(crystal::Structure start, const std::string& label);
  std::optional<crystal::Frame> relax_volume(crystal::Structure start, const std::string& label);
  std::optional<elastic::Measurement> differentiate(const crystal::Structure& ideal,
                                                    const elastic::Options& options);
  std::optional<Json> guide(const crystal::Structure& ideal, const elastic::Options& options,
                            const elastic::Advisor& advisor);
  void amend(const Deck& before, const Deck& after);
  Json columns(const elastic::Measurement& measurement, Method method) const;
  double tolerance_GPa() const;

  const Program* program_;
  Runner runner_;
  const chem::Tables* tables_;
  bool amendable_ = false;
  bool waiting_ = false;  ///< for a run that was asked for earlier in this round
  int round_ = 0;
  Tags amended_tags_;
  std::optional<Mesh> mesh_;

  std::vector<std::string> repairs_;
  std::string version_;
  int evaluations_ = 0;
  int runs_ = 0;
  double largest_force_eV_A_ = 0;
};

/// Adds the largest force left in a row's cells, and a flag if its ions cannot be called relaxed.
void add_force_columns(Json& row, double largest_force_eV_A);

}  // namespace hteflow::codes
