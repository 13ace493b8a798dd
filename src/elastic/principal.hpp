#pragma once

#include <Eigen/Core>

namespace hteflow::elastic {

/// The eigenvalues of a symmetric matrix in rising order, and its eigenvectors as columns.
struct Principal {
  Eigen::VectorXd values;
  Eigen::MatrixXd directions;
};

/// Defined in fit.cpp, so that only one file compiles the solver.
Principal principal(const Eigen::MatrixXd& symmetric);

}  // namespace hteflow::elastic
