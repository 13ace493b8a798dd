#pragma once

#include <boost/align/aligned_allocator.hpp>

#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

namespace hteflow::calphad {

inline constexpr std::size_t kLanes = 8;

/// Eight single-precision numbers that are worked on at once, in whatever registers the CPU has.
/// Code built for AVX needs them aligned to their size, which the portable build does not assume.
using Lanes [[gnu::vector_size(32)]] = float;
using LaneIntegers [[gnu::vector_size(32)]] = std::int32_t;
using LaneArray = std::vector<Lanes, boost::alignment::aligned_allocator<Lanes, sizeof(Lanes)>>;

inline Lanes all_lanes(double value) { return static_cast<float>(value) - Lanes{}; }
inline Lanes greater_of(const Lanes& a, const Lanes& b) { return a > b ? a : b; }
inline Lanes lesser_of(const Lanes& a, const Lanes& b) { return a < b ? a : b; }

/// e^x to six digits, for x from -80 to 0.
inline Lanes exp_of(const Lanes& x) {
  const Lanes binary = x * std::numbers::log2e_v<float>;
  const auto whole = __builtin_convertvector(binary - 0.5F, LaneIntegers);
  const Lanes r = (binary - __builtin_convertvector(whole, Lanes)) * std::numbers::ln2_v<float>;
  const Lanes q = r * r;
  const Lanes series = (1 + r) + q * ((1.0F / 2 + r * (1.0F / 6)) +
                                      q * (1.0F / 24 + r * (1.0F / 120) + q * (1.0F / 720)));
  return series * reinterpret_cast<Lanes>((whole + 127) << 23);
}

/// ln x to five digits, for x of 1 or more.
inline Lanes log_of(const Lanes& x) {
  const auto bits = reinterpret_cast<LaneIntegers>(x);
  const auto mantissa = reinterpret_cast<Lanes>((bits & 0x7fffff) | 0x3f800000);
  const Lanes s = (mantissa - 1) / (mantissa + 1);
  const Lanes q = s * s;
  const Lanes series =
      2 * s * (1 + q * (1.0F / 3 + q * (1.0F / 5 + q * (1.0F / 7 + q * (1.0F / 9)))));
  return series + __builtin_convertvector((bits >> 23) - 127, Lanes) * std::numbers::ln2_v<float>;
}

}  // namespace hteflow::calphad
