#pragma once

#include <cstring>

// Packs only pass between functions that HTEFLOW_DISPATCH has inlined into one.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace hteflow::atomistic {

/// The numbers of one vector register, AVX2's unless another size is given. A scalar operand acts
/// on every lane.
template <class T, int kBytes = 32>
struct alignas(kBytes) Pack {
  static constexpr int kLanes = kBytes / sizeof(T);
  using Register [[gnu::vector_size(kBytes)]] = T;

  Register v;

  static Pack load(const T* from) {
    Pack pack;
    std::memcpy(&pack.v, from, kBytes);
    return pack;
  }
  void store(T* to) const { std::memcpy(to, &v, kBytes); }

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
template <class T, int kBytes>
const T* numbers(const Pack<T, kBytes>* packs) {
  return reinterpret_cast<const T*>(packs);
}

template <class T, int kBytes>
T* numbers(Pack<T, kBytes>* packs) {
  return reinterpret_cast<T*>(packs);
}

}  // namespace hteflow::atomistic
