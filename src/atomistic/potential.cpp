#include "hteflow/atomistic/potential.hpp"

#include <algorithm>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::atomistic {

std::vector<int> Potential::kinds_of(const std::vector<std::string>& symbols) const {
  const std::vector<std::string>& known = elements();
  std::vector<int> kinds;
  for (const std::string& symbol : symbols) {
    const auto found = std::ranges::find(known, symbol);
    if (found == known.end())
      throw InputError("the potential {} lacks {}; it has {}", name(), symbol, join(known, " "));
    kinds.push_back(static_cast<int>(found - known.begin()));
  }
  return kinds;
}

void Potential::require(const std::vector<std::string>& symbols) const { kinds_of(symbols); }

crystal::Frame Potential::evaluate(const crystal::Structure& structure) const {
  crystal::Frame frame{structure};
  evaluator(structure.symbols)->evaluate(frame);
  return frame;
}

}  // namespace hteflow::atomistic
