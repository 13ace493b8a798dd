#pragma once

#include <list>
#include <map>
#include <optional>

#include "harmonic.hpp"
#include "hteflow/elastic/protocol.hpp"

namespace hteflow::elastic {

/// What the cheap potential says of one cell. Each part is computed when it is first asked for.
class Foresight {
 public:
  /// `cheap` is immediate, and outlives this.
  Foresight(crystal::Structure ideal, const Options& options, Relaxer& cheap);

  bool is_about(const crystal::Structure& ideal, const Options& options) const;

  /// The whole measurement on the potential.
  const Measurement& measurement();
  /// One relaxation on it.
  const crystal::Structure& relaxed(Freedom free);
  /// The reference stays valid until `forget_older_models`.
  const HarmonicModel& model_at(const crystal::Structure& anchor);
  /// Keeps the few that were used last, as each holds three matrices of (3N)^2 numbers.
  void forget_older_models();

 private:
  crystal::Structure ideal_;
  Options options_;
  Relaxer* cheap_;
  std::optional<Measurement> measurement_;
  std::map<Freedom, crystal::Structure> relaxed_;
  std::list<HarmonicModel> models_;  ///< the one used last comes first
};

}  // namespace hteflow::elastic
