#pragma once

#include <array>

#include "numeric.hpp"

namespace hteflow::learn {

/// The covariance of the Gaussian process: a sum of terms, each with a variance. L is the dot
/// product of atomic fractions, P that of the Redlich-Kister pair terms, V a Gaussian in VEC, and S
/// is 1 within a cell label. Z is the dot product and R a Gaussian, at three widths, of the
/// standardised descriptors and named features.
class Kernel {
 public:
  enum Term { kL, kP, kV, kVL, kS, kSV, kSL, kZ, kWideR, kR, kNarrowR, kWideRL, kNoise, kTerms };
  using Variances = std::array<double, kTerms>;

  /// Rows as the kernel sees them.
  struct Points {
    Matrix fractions;
    Matrix smooth;
    Vector vec;
    Vector cell;          ///< NaN where there is none, as that equals nothing
    Vector squared_norm;  ///< of each row of `smooth`
  };

  /// One column of `Points` for a few rows of the basis, which the sums can hold in registers.
  static constexpr Index kStripRows = 32;
  struct alignas(64) Strip : std::array<double, kStripRows> {};

  /// Scaling is taken from `basis`, the rows against which all covariances are formed.
  explicit Kernel(const Inputs& basis);

  /// What is expected of a target of unit variance before seeing it; 0 for terms that do not apply.
  const Variances& prior() const { return prior_; }
  Points points(const Inputs& inputs) const;

  /// Writes the covariances of one row with the basis to `out` and returns its own variance, all
  /// without noise.
  double column(const Variances& variances, const Points& points, Index row, double* out) const;
  /// Among the rows of the basis, without noise.
  Matrix gram(const Variances& variances) const;

 private:
  Indices smooth_columns_;
  Scaler scaler_;
  Points basis_;
  /// For each kStripRows rows: fractions, smooth columns, VEC, cell and squared norm.
  std::vector<Strip> strips_;
  Variances prior_{};
};

}  // namespace hteflow::learn
