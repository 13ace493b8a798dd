#pragma once

#include "hteflow/learn/train.hpp"

namespace hteflow::learn {

struct SearchOptions {
  std::string target;
  std::vector<std::string> features;  ///< at least two numeric fields
  int max_features = 0;               ///< the largest subset; 0: all
  int splits = 100;
  double test_fraction = 0.1;
  RowFilter filter;
  std::uint64_t seed = 0;
  int threads = 1;
  /// Called from any thread with the fits done and their total.
  std::function<void(std::size_t, std::size_t)> progress;
};

struct FeatureSearch {
  /// `target`, `rows`, `protocol`;
  /// `subsets`: [{`features`, `rmse`, `rmse_error`, `mae`, `train_rmse`, `best`, `chosen`}], best
  /// first; `best` and `chosen`: lists of features, the latter the fewest within `rmse_error` of
  /// the best; `parity`: [{`formula`, `actual`, `predicted`}] for the chosen subset, predicted
  /// while held out; `contour`, of the best pair: {`x`, `y` (names), `x_values`, `y_values`, `z` (a
  /// list per y value), `points`: [{`formula`, `x`, `y`, `actual`}]}.
  Json result;
  std::vector<std::string> notes;
  std::string model_file;  ///< for learn::Model: the chosen subset, fitted to all usable rows
};

/// Gaussian kernel ridge regression on every subset of two or more features. All subsets see the
/// same rows and splits; the kernel width and ridge are chosen within each split's training rows.
/// Throws InputError if fewer than kMinTrainingRows rows have the target and all features.
FeatureSearch search_features(const std::vector<Json>& rows, const SearchOptions& options);

}  // namespace hteflow::learn
