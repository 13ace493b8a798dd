#pragma once

#include <cstddef>

// Packs only pass between functions that HTEFLOW_DISPATCH has inlined into one.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace hteflow::atomistic {

/// The numbers of one AVX2 register, or of two SSE2 ones. A scalar operand acts on every lane.
template <class T>
struct alignas(32) Pack {
  static constexpr int kLanes = 32 / sizeof(T);
  using Register [[gnu::vector_size(32)]] = T;

  Register v;

  T sum() const {
    T total = 0;
    for (int lane = 0; lane < kLanes / 2; ++lane) total += v[lane] + v[lane + kLanes / 2];
    return total;
  }

  void operator+=(const Pack& other) { v += other.v; }
  void operator-=(const Pack& other) { v -= other.v; }
  friend Pack operator+(const Pack& a, const Pack& b) { return {a.v + b.v}; }
  friend Pack operator-(const Pack& a, const Pack& b) { return {a.v - b.v}; }
  friend Pack operator*(const Pack& a, const Pack& b) { return {a.v * b.v}; }
  friend Pack operator+(const Pack& a, T b) { return {a.v + b}; }
  friend Pack operator-(const Pack& a, T b) { return {a.v - b}; }
  friend Pack operator*(T a, const Pack& b) { return {a * b.v}; }
};

/// The numbers of packs that lie in a row.
template <class T>
const T* numbers(const Pack<T>* packs) {
  return reinterpret_cast<const T*>(packs);
}

template <class T>
T* numbers(Pack<T>* packs) {
  return reinterpret_cast<T*>(packs);
}

}  // namespace hteflow::atomistic
