#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "hteflow/elastic/guided.hpp"
#include "hteflow/studies/force_engine.hpp"

namespace hteflow::studies {

/// A potential as the guide of a DFT engine. Its last digits differ between processors, so each
/// piece of its advice is a stored task. Any guide's advice is sound, so all is named after the
/// campaign's first built-in potential, and another guide redoes no DFT.
class Guidance {
 public:
  static constexpr auto kAdviceTask = "guide.advise";

  static Key key();
  /// Turns `auto` into `builtin` where Nequix's weights are missing, so that a later download does
  /// not change a campaign that is under way.
  static void complete(Settings& settings);

  /// The settings outlive this.
  Guidance(const Settings& settings, bool oxides);

  /// Why no guide serves for such a cell; empty if one does. Throws InputError if the guide that
  /// would serve cannot be had.
  std::string objection(const std::vector<std::string>& elements, bool bcc) const;
  elastic::Advisor advisor(const crystal::Structure& cell, bool bcc, Plan& plan) const;
  /// The advice is signed with the guide's name, as `guide`.
  Json run(const Task& task, const TaskContext& context) const;

 private:
  struct Memory {
    Memory(const DirectEngine& source, const TaskContext& context)
        : engine(&source),
          potential(source.potential(context)),
          cheap(*potential, source.convergence()),
          guide(cheap, source.name() == "refractory10" ? elastic::Guide::Stance::confident
                                                       : elastic::Guide::Stance::wary) {}

    const DirectEngine* engine;
    std::shared_ptr<const atomistic::Potential> potential;
    atomistic::PotentialRelaxer cheap;
    elastic::Guide guide;
  };

  /// The first of the guides that has no objection, or else the last.
  const DirectEngine& guide_for(const std::vector<std::string>& elements, bool bcc) const;

  const Settings* settings_;
  std::vector<std::unique_ptr<ForceEngine>> guides_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Memory> memory_;  ///< lent to one thread at a time
};

}  // namespace hteflow::studies
