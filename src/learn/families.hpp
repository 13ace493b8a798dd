#pragma once

#include "hteflow/learn/regressor.hpp"

/// The models of a single target. regressor.cpp has the table that names them.
namespace hteflow::learn {

using Fitted = std::unique_ptr<Regressor>;

struct FitRequest {
  const Spec& spec;
  const Inputs& inputs;
  Vector y;
  std::uint64_t seed = 0;
};

Fitted fit_linear(const FitRequest& request);
Fitted fit_kernel_ridge(const FitRequest& request);
Fitted fit_boosting(const FitRequest& request);
Fitted fit_forest(const FitRequest& request);
Fitted fit_network(const FitRequest& request);
Fitted fit_gaussian_process(const FitRequest& request);

Fitted load_linear(const Json& saved, Index columns);
Fitted load_kernel_ridge(const Json& saved, Index columns);
Fitted load_trees(const Json& saved, Index columns);
Fitted load_network(const Json& saved, Index columns);
Fitted load_gaussian_process(const Json& saved, Index columns);

/// Predictions for `test`, a column for each of `values` of the setting `alpha` or `trees`.
Matrix kernel_ridge_path(const FitRequest& request, const std::vector<double>& values,
                         const Inputs& test);
Matrix boosting_path(const FitRequest& request, const std::vector<double>& values,
                     const Inputs& test);
Matrix forest_path(const FitRequest& request, const std::vector<double>& values,
                   const Inputs& test);

}  // namespace hteflow::learn
