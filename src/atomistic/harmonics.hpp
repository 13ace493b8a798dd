#pragma once

#include <array>
#include <cmath>

namespace hteflow::atomistic {

/// The real spherical harmonics up to degree `kDegree` of a pack of unit vectors, scaled so that
/// the sum over m of Y_lm(a) Y_lm(b) is the Legendre polynomial P_l(a . b). They are ordered by l;
/// within l, m = 0 comes first, then the cosine and sine of each m.
template <class P, int kDegree>
class Harmonics {
 public:
  static constexpr int kCount = (kDegree + 1) * (kDegree + 1);
  using Values = std::array<P, kCount>;

  explicit Harmonics(const std::array<P, 3>& unit) : unit_(unit) {
    const auto& [x, y, z] = unit;
    cosine_[0] = P{} + 1;
    sine_[0] = P{};
    legendre_[0] = {cosine_[0]};
#pragma GCC unroll 8
    for (int l = 1; l <= kDegree; ++l) {
      cosine_[l] = x * cosine_[l - 1] - y * sine_[l - 1];
      sine_[l] = x * sine_[l - 1] + y * cosine_[l - 1];
      legendre_[l] = {};
      legendre_[l][0] = (2.0 * l - 1) / l * z * legendre_[l - 1][0];
      if (l > 1) legendre_[l][0] -= (l - 1.0) / l * legendre_[l - 2][0];
#pragma GCC unroll 8
      for (int m = 1; m <= l; ++m) {
        legendre_[l][m] = (2.0 * l - 1) * legendre_[l - 1][m - 1];
        if (l > 1) legendre_[l][m] += legendre_[l - 2][m];
      }
    }
  }

  void values(Values& out) const {
#pragma GCC unroll 8
    for (int l = 0; l <= kDegree; ++l) {
      out[l * l] = legendre_[l][0];
#pragma GCC unroll 8
      for (int m = 1; m <= l; ++m) {
        const P polar = norm(l, m) * legendre_[l][m];
        out[l * l + 2 * m - 1] = polar * cosine_[m];
        out[l * l + 2 * m] = polar * sine_[m];
      }
    }
  }

  /// The gradient along the unit sphere of the harmonics' sum with these weights.
  std::array<P, 3> gradient(const Values& weights) const {
    std::array<P, 3> g{};
#pragma GCC unroll 8
    for (int l = 1; l <= kDegree; ++l) {
      g[2] += weights[l * l] * legendre_[l][1];
#pragma GCC unroll 8
      for (int m = 1; m <= l; ++m) {
        const P c = norm(l, m) * weights[l * l + 2 * m - 1];
        const P s = norm(l, m) * weights[l * l + 2 * m];
        const P polar = m * legendre_[l][m];
        g[0] += polar * (c * cosine_[m - 1] + s * sine_[m - 1]);
        g[1] += polar * (s * cosine_[m - 1] - c * sine_[m - 1]);
        if (m < l) g[2] += legendre_[l][m + 1] * (c * cosine_[m] + s * sine_[m]);
      }
    }
    const P outward = g[0] * unit_[0] + g[1] * unit_[1] + g[2] * unit_[2];
    for (int axis = 0; axis < 3; ++axis) g[axis] -= outward * unit_[axis];
    return g;
  }

 private:
  static double norm(int l, int m) {
    constexpr std::array kFactorials{1.0, 1.0, 2.0, 6.0, 24.0, 120.0, 720.0, 5040.0, 40320.0};
    static_assert(2 * kDegree < kFactorials.size());
    return std::sqrt(2 * kFactorials[l - m] / kFactorials[l + m]);
  }

  std::array<P, 3> unit_;
  std::array<P, kDegree + 1> cosine_;  ///< the real part of (x + iy)^m
  std::array<P, kDegree + 1> sine_;
  std::array<std::array<P, kDegree + 1>, kDegree + 1> legendre_;  ///< the m-th derivative of P_l
};

}  // namespace hteflow::atomistic
