#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "hteflow/atomistic/nequix.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/base/http.hpp"

namespace hteflow::atomistic {
namespace {

constexpr std::string_view kPublishedSha256 =
    "4ce693d68886512aab50c84ea2400efd68163e11155f7c7babe98e695177e809";
constexpr std::size_t kMaxWeightBytes = std::size_t{16} << 20;

using Word = std::uint32_t;

/// FIPS 180-4 takes its constants from the roots of the first primes: 32 bits after the point.
template <std::size_t kCount>
std::array<Word, kCount> root_fractions(double degree) {
  std::array<Word, kCount> words{};
  int prime = 1;
  for (Word& word : words) {
    for (int divisor = 0; divisor != prime;) {
      ++prime;
      for (divisor = 2; prime % divisor != 0;) ++divisor;
    }
    word = static_cast<Word>(std::ldexp(std::fmod(std::pow(prime, 1 / degree), 1), 32));
  }
  return words;
}

void compress(std::array<Word, 8>& state, std::string_view block) {
  using std::rotr;
  static const auto constants = root_fractions<64>(3);
  std::array<Word, 64> w{};
  for (int n = 0; n < 64; ++n) w[n / 4] = w[n / 4] << 8 | static_cast<unsigned char>(block[n]);
  for (int n = 16; n < 64; ++n)
    w[n] = w[n - 16] + (rotr(w[n - 15], 7) ^ rotr(w[n - 15], 18) ^ w[n - 15] >> 3) + w[n - 7] +
           (rotr(w[n - 2], 17) ^ rotr(w[n - 2], 19) ^ w[n - 2] >> 10);
  std::array<Word, 8> v = state;
  for (int n = 0; n < 64; ++n) {
    const auto [a, b, c, d, e, f, g, h] = v;
    const Word first =
        h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + constants[n] + w[n];
    const Word second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    v = {first + second, a, b, c, d + first, e, f, g};
  }
  for (int n = 0; n < 8; ++n) state[n] += v[n];
}

}  // namespace

std::string sha256(std::string_view bytes) {
  std::string padded(bytes);
  padded += '\x80';
  padded.resize((padded.size() + 7) / 64 * 64 + 56);
  for (int shift = 56; shift >= 0; shift -= 8)
    padded += static_cast<char>((std::uint64_t{8} * bytes.size()) >> shift);
  auto state = root_fractions<8>(2);
  for (std::size_t at = 0; at < padded.size(); at += 64)
    compress(state, std::string_view(padded).substr(at, 64));
  std::string hex;
  for (const Word word : state) hex += fmt::format("{:08x}", word);
  return hex;
}

fs::path nequix_cache() { return cache_folder() / fmt::format("{}.nqx", kNequixModel); }

std::string read_nequix(const fs::path& path) {
  constexpr auto kAdvice = "run `hteflow download nequix`, or set nequix.weights to a copy";
  if (!fs::exists(path)) throw InputError("{}: no Nequix weights; {}", path.string(), kAdvice);
  std::string weights = read_file(path, kMaxWeightBytes);
  if (sha256(weights) != kPublishedSha256)
    throw InputError("{}: damaged, or not {}.nqx (its SHA-256 differs); {}", path.string(),
                     kNequixModel, kAdvice);
  return weights;
}

bool download_nequix(const std::string& url) {
  const fs::path path = nequix_cache();
  if (fs::exists(path) && fs::file_size(path) <= kMaxWeightBytes &&
      sha256(read_file(path)) == kPublishedSha256)
    return false;
  fs::create_directories(path.parent_path());
  const std::string weights =
      http_request({.url = url, .timeout_s = 600, .max_response_bytes = kMaxWeightBytes});
  if (const std::string found = sha256(weights); found != kPublishedSha256)
    throw Error("the {} bytes received have the SHA-256 {}, not {}; nothing was stored",
                weights.size(), found, kPublishedSha256);
  write_file(path, weights, Sync::durable);
  return true;
}

}  // namespace hteflow::atomistic
