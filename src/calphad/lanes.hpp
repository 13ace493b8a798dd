#pragma once

#include <cstddef>
#include <cstdint>
#include <numbers>

namespace hteflow::calphad {

inline constexpr std::size_t kLanes = 8;

/// Eight single-precision numbers that are worked on at once, in whatever registers the CPU has.
struct alignas(32) Lanes {
  using Floats [[gnu::vector_size(32)]] = float;
  using Integers [[gnu::vector_size(32)]] = std::int32_t;

  Floats v{};

  static Lanes all(double value) { return {Floats{} + static_cast<float>(value)}; }
};

inline Lanes operator+(const Lanes& a, const Lanes& b) { return {a.v + b.v}; }
inline Lanes operator-(const Lanes& a, const Lanes& b) { return {a.v - b.v}; }
inline Lanes operator*(const Lanes& a, const Lanes& b) { return {a.v * b.v}; }
inline Lanes operator/(const Lanes& a, const Lanes& b) { return {a.v / b.v}; }

/// Lane by lane: `yes` where a <= b, and `no` elsewhere.
inline Lanes where_at_most(const Lanes& a, const Lanes& b, const Lanes& yes, const Lanes& no) {
  return {a.v <= b.v ? yes.v : no.v};
}
inline Lanes greater_of(const Lanes& a, const Lanes& b) { return where_at_most(a, b, b, a); }
inline Lanes lesser_of(const Lanes& a, const Lanes& b) { return where_at_most(a, b, a, b); }

/// e^x to six digits, for x from -80 to 0.
inline Lanes exp_of(const Lanes& x) {
  const Lanes::Floats binary = x.v * static_cast<float>(std::numbers::log2e);
  const auto whole = __builtin_convertvector(binary - 0.5F, Lanes::Integers);
  const Lanes::Floats r = (binary - __builtin_convertvector(whole, Lanes::Floats)) * std::numbers::ln2_v<float>;
  const Lanes::Floats series =
      1 + r * (1 + r * (1.0F / 2 + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
  return {series * reinterpret_cast<Lanes::Floats>((whole + 127) << 23)};
}

/// ln x to five digits, for x of 1 or more.
inline Lanes log_of(const Lanes& x) {
  const auto bits = reinterpret_cast<Lanes::Integers>(x.v);
  const auto mantissa = reinterpret_cast<Lanes::Floats>((bits & 0x7fffff) | 0x3f800000);
  const Lanes::Floats s = (mantissa - 1) / (mantissa + 1);
  const Lanes::Floats q = s * s;
  const Lanes::Floats series = 2 * s * (1 + q * (1.0F / 3 + q * (1.0F / 5 + q * (1.0F / 7 + q * (1.0F / 9)))));
  return {series + __builtin_convertvector((bits >> 23) - 127, Lanes::Floats) * std::numbers::ln2_v<float>};
}

}  // namespace hteflow::calphad
