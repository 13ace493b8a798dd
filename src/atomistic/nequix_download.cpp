#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>

#include "hteflow/atomistic/nequix.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/base/http.hpp"

namespace hteflow::atomistic {
namespace {

constexpr std::string_view kPublishedSha256 =
    "4ce693d68886512aab50c84ea2400efd68163e11155f7c7babe98e695177e809";
constexpr std::size_t kMaxWeightBytes = std::size_t{16} << 20;

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), sum.data());
  return fmt::format("{:02x}", fmt::join(sum, ""));
}

}  // namespace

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
