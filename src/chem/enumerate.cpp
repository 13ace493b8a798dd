#include "hteflow/chem/enumerate.hpp"

#include <algorithm>
#include <numeric>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::chem {
namespace {

using Ratios = std::vector<std::int64_t>;

/// The ways to give the ratios to distinct elements, equal ratios being interchangeable.
double count_alloys(std::size_t elements, const Ratios& ratios) {
  if (ratios.size() > elements) return 0;
  double count = 1;
  for (std::size_t i = 0, equal = 0; i < ratios.size(); ++i) {
    equal = i > 0 && ratios[i] == ratios[i - 1] ? equal + 1 : 1;
    count = count * static_cast<double>(elements - i) / static_cast<double>(equal);
  }
  return count;
}

}  // namespace

std::vector<std::string> refractory_elements() {
  return {"Cr", "Hf", "Mo", "Nb", "Re", "Ta", "Ti", "V", "W", "Zr"};
}

std::vector<std::string> refractory_prototypes() {
  return {"AB", "A3B", "ABC", "A2BC", "ABCD", "ABCDE"};
}

std::vector<std::int64_t> parse_prototype(std::string_view prototype) {
  const std::string text = to_upper(trim(prototype));
  std::vector<std::string_view> amounts;
  if (text.starts_with('A')) {
    std::string_view rest = text;
    for (char letter = 'A'; rest.starts_with(letter); ++letter) {
      const auto end = std::min(rest.find_first_not_of("0123456789", 1), rest.size());
      amounts.push_back(end == 1 ? "1" : rest.substr(1, end - 1));
      rest.remove_prefix(end);
    }
    if (!rest.empty()) amounts.emplace_back("?");
  } else {
    amounts = split(text, ':');
  }
  Ratios ratios;
  std::int64_t divisor = 0;
  for (const auto amount : amounts) {
    ratios.push_back(parse_integer(amount).value_or(0));
    if (ratios.back() < 1 || ratios.back() > 1'000'000) {
      throw InputError("cannot read the prototype '{}': write it as A2BC or 2:1:1", prototype);
    }
    divisor = std::gcd(divisor, ratios.back());
  }
  for (auto& ratio : ratios) ratio /= divisor;
  std::ranges::sort(ratios, std::greater());
  return ratios;
}

std::vector<Composition> enumerate(std::vector<std::string> elements,
                                   const std::vector<std::string>& prototypes) {
  std::ranges::sort(elements);
  elements.erase(std::ranges::unique(elements).begin(), elements.end());
  std::vector<Ratios> families;
  double count = 0;
  for (const std::string& prototype : prototypes) {
    Ratios ratios = parse_prototype(prototype);
    if (ratios.size() > elements.size()) continue;
    if (std::ranges::find(families, ratios) != families.end()) continue;
    count += count_alloys(elements.size(), ratios);
    if (count > kMaxCandidates) {
      throw InputError("these elements and prototypes give more than the limit of {} alloys",
                       kMaxCandidates);
    }
    families.push_back(std::move(ratios));
  }

  std::vector<Composition> alloys;
  for (Ratios& amounts : families) {
    // With zeros for absent elements, the alloys are the distinct permutations of the amounts.
    amounts.resize(elements.size());
    do {
      std::vector<Composition::Part> parts;
      for (std::size_t i = 0; i < elements.size(); ++i) {
        if (amounts[i] > 0) parts.push_back({elements[i], amounts[i]});
      }
      alloys.emplace_back(std::move(parts));
    } while (std::ranges::prev_permutation(amounts).found);
  }
  return alloys;
}

}  // namespace hteflow::chem
