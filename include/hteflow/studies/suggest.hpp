#pragma once

#include <functional>

#include "hteflow/calphad/database.hpp"
#include "hteflow/learn/model.hpp"

namespace hteflow::studies {

struct SuggestOptions {
  std::string objective = "Hv_GPa";
  bool minimize = false;
  std::vector<std::string> conditions;  ///< on the model's fields, as learn::Condition reads them
  std::optional<double> max_density_g_cm3;
  std::optional<double> min_solidus_K;
  std::vector<std::string> elements;  ///< empty: all of the model's
  int max_elements = 5;
  int steps = 16;  ///< atomic fractions are multiples of 1 / steps
  int count = 10;
  int max_calphad = 1000;
  bool extrapolate = false;
  bool skip_rules = false;
  bool skip_calphad = false;
  int threads = 0;
  std::function<void(std::size_t, std::size_t)> progress;  ///< suggestions found, and wanted
};

struct Suggestions {
  /// Best first: `formula`, the model's fields, `density_g_cm3`, `density_source`, `solidus_K`,
  /// `single_bcc_before_melting`, `unassessed_pairs` and `predicted`.
  std::vector<Json> alloys;
  std::string objective;  ///< as the model spells it
  std::string funnel;     ///< how many compositions each constraint left, for people
};

/// Predicts every composition of the grid, then runs CALPHAD from the best downwards until enough
/// have passed. No cell's bias enters the predictions.
Suggestions suggest(const learn::Model& model, const calphad::Database& database,
                    const SuggestOptions& options);

}  // namespace hteflow::studies
