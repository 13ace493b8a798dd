#include "parallel.hpp"

#include <algorithm>
#include <cmath>

#include "hteflow/codes/cost.hpp"

namespace hteflow::codes::vasp {
namespace {

/// Adds KPAR and NCORE where the user has not chosen.
void share_out(int ranks, const Deck& deck, Tags& tags) {
  const int unit =
      static_cast<int>(std::max(tag_number(tags, "NCORE", 1), tag_number(tags, "NPAR", 1)));
  const bool symmetry = tag_number(deck.tags, "ISYM", 2) > 0;
  tags.try_emplace("KPAR", std::to_string(kpoint_groups(ranks, std::max(unit, 1), deck, symmetry)));
  // Finite differences refuse more than one core to a band.
  if (tags.contains("NPAR") || deck.kind == RunKind::tensor) return;
  // VASP's manual suggests about the square root of the ranks that share a k-point.
  const int group = ranks / std::max(static_cast<int>(tag_number(tags, "KPAR", 1)), 1);
  int per_band = 1;
  while (group % (2 * per_band) == 0 && 4 * per_band * per_band <= group) per_band *= 2;
  tags.try_emplace("NCORE", std::to_string(per_band));
}

}  // namespace

bool is_parallel_tag(std::string_view tag) {
  constexpr auto kParallelTags = std::to_array<std::string_view>(
      {"NCORE", "NPAR", "KPAR", "NSIM", "LPLANE", "LSCALU", "LSCALAPACK"});
  return std::ranges::count(kParallelTags, tag) > 0;
}

Tags lay_out(Tags tags, const Deck& deck, int ranks) {
  std::erase_if(tags, [](const auto& item) { return !is_parallel_tag(item.first); });
  if (ranks > 1) share_out(ranks, deck, tags);
  const Layout& layout = deck.layout;
  if (layout.wider_band_groups > 0) {
    tags["NCORE"] =
        fmt::format("{:.0f}", std::ldexp(tag_number(tags, "NCORE", 1), layout.wider_band_groups));
    tags.erase("NPAR");
  }
  if (layout.fewer_pools > 0) {
    // KPAR has to divide the number of ranks, which half of an odd one need not.
    auto pools = static_cast<int>(tag_number(tags, "KPAR", 1));
    for (int i = 0; i < layout.fewer_pools; ++i) pools = pools % 2 == 0 ? pools / 2 : 1;
    tags["KPAR"] = std::to_string(pools);
  }
  if (layout.no_band_groups)
    std::erase_if(tags,
                  [](const auto& item) { return item.first == "NCORE" || item.first == "NPAR"; });
  return tags;
}

}  // namespace hteflow::codes::vasp
