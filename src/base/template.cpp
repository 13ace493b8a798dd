#include "hteflow/base/template.hpp"

#include <algorithm>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow {

std::string render_template(std::string_view text, const std::map<std::string, std::string>& values,
                            const std::string& source) {
  std::string result;
  Location where{source, 0};
  for (std::string_view line : split_lines(text)) {
    ++where.line;
    for (auto open = line.find("{{"); open != std::string_view::npos; open = line.find("{{")) {
      const auto close = line.find("}}", open);
      if (close == std::string_view::npos) throw InputError(where, "a placeholder is not closed");
      const std::string name(trim(line.substr(open + 2, close - open - 2)));
      const auto value = values.find(name);
      if (value == values.end()) {
        std::vector<std::string> names;
        names.reserve(values.size());
        for (const auto& entry : values) names.push_back(entry.first);
        throw InputError(where, "unknown placeholder '{}'{}", name, did_you_mean(name, names));
      }
      result.append(line.substr(0, open)).append(value->second);
      line.remove_prefix(close + 2);
    }
    result.append(line).push_back('\n');
  }
  return result;
}

}  // namespace hteflow
