#pragma once

#include <array>

namespace hteflow::atomistic {

/// The four uniform cubic B-splines that are not zero in an interval, a share t of the way through.
template <class T>
struct SplineWeights {
  std::array<T, 4> value;
  std::array<T, 4> slope;  ///< by t

  static SplineWeights at(T t) {
    constexpr T kSixth = T{1} / 6;
    const T s = 1 - t;
    return {{kSixth * s * s * s, 4 * kSixth + t * t * (t / 2 - 1), 4 * kSixth + s * s * (s / 2 - 1),
             kSixth * t * t * t},
            {-s * s / 2, t * (3 * t / 2 - 2), s * (2 - 3 * s / 2), t * t / 2}};
  }
};

}  // namespace hteflow::atomistic
