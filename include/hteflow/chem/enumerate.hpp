#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hteflow/chem/composition.hpp"

namespace hteflow::chem {

inline constexpr std::size_t kMaxCandidates = 1'000'000;

/// The elements and prototypes of the refractory study, which give 1,077 alloys.
std::vector<std::string> refractory_elements();
std::vector<std::string> refractory_prototypes();

/// The ratios of "A2BC" or "2:1:1", from large to small and in lowest terms.
std::vector<std::int64_t> parse_prototype(std::string_view prototype);

/// Every distinct alloy of the elements in each prototype's ratios. Repeated elements and
/// prototypes count once. More than kMaxCandidates is an InputError, raised before any is made.
std::vector<Composition> enumerate(std::vector<std::string> elements,
                                   const std::vector<std::string>& prototypes);

}  // namespace hteflow::chem
