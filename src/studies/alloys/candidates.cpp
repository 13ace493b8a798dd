#include "candidates.hpp"

#include <algorithm>
#include <unordered_set>

#include "hteflow/base/table.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/chem/enumerate.hpp"

namespace hteflow::studies::alloys {
namespace {

using chem::Composition;

/// Puts the key's line before the message of whatever `read` finds wrong.
template <class Read>
auto blaming(const Settings& settings, const char* key, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    settings.reject(key, error.what());
  }
}

/// A list may be written without its brackets.
std::vector<std::string> items_of(const Settings& settings, const char* key) {
  std::vector<std::string> items;
  for (const std::string& entry : settings.list(key)) {
    for (const auto item : split(entry, ',')) items.emplace_back(trim(item));
  }
  return items;
}

std::vector<Composition> combine_elements(const Settings& settings) {
  std::vector<std::string> elements = chem::refractory_elements();
  if (settings.has("candidates.elements")) {
    elements = items_of(settings, "candidates.elements");
    blaming(settings, "candidates.elements",
            [&] { std::ranges::transform(elements, elements.begin(), chem::element_symbol); });
  }
  return blaming(settings, "candidates.prototypes", [&] {
    return chem::enumerate(elements, settings.has("candidates.prototypes")
                                         ? items_of(settings, "candidates.prototypes")
                                         : chem::refractory_prototypes());
  });
}

Composition parse_at(const Location& where, std::string_view formula) {
  try {
    return Composition::parse(formula);
  } catch (const InputError& error) {
    throw InputError(where, "{}", error.what());
  }
}

void read_list(const fs::path& file, std::vector<Composition>& alloys) {
  const std::string text = read_file(file);
  const bool is_table =
      contains(to_lower(text), "formula") || text.find_first_of(",;\t") != std::string::npos;
  if (is_table) {
    const Table table(text, file.string(), {"formula"});
    const std::size_t column = table.column("formula");
    for (std::size_t row = 0; row < table.rows(); ++row) {
      alloys.push_back(parse_at(table.location(row), table.text(row, column)));
    }
    return;
  }
  Location where{file.string()};
  for (const std::string_view line : split_lines(text)) {
    ++where.line;
    if (!trim(line).empty() && !trim(line).starts_with('#'))
      alloys.push_back(parse_at(where, line));
  }
}

}  // namespace

Keys candidate_keys() {
  using enum Key::Type;
  return {
      {"candidates.elements", list, nullptr,
       "Elements to combine; if unset, [Cr, Hf, Mo, Nb, Re, Ta, Ti, V, W, Zr]"},
      {"candidates.prototypes", list, nullptr,
       "Ratios to combine them in; if unset, [AB, A3B, ABC, A2BC, ABCD, ABCDE]"},
      {"candidates.formulas", list, nullptr,
       "Single alloys; with these or a file, elements are combined only if a key above is set"},
      {"candidates.file", file, nullptr, "CSV with a column `formula`, or one formula to a line"},
  };
}

std::vector<Composition> list_alloys(const Settings& settings) {
  const bool names_alloys = settings.has("candidates.formulas") || settings.has("candidates.file");
  std::vector<Composition> alloys;
  if (!names_alloys || settings.has("candidates.elements") ||
      settings.has("candidates.prototypes")) {
    alloys = combine_elements(settings);
  }
  for (const std::string& formula : items_of(settings, "candidates.formulas")) {
    alloys.push_back(
        blaming(settings, "candidates.formulas", [&] { return Composition::parse(formula); }));
  }
  if (settings.has("candidates.file")) read_list(settings.path("candidates.file"), alloys);
  if (names_alloys) {
    std::unordered_set<std::string> seen;
    std::erase_if(alloys,
                  [&](const Composition& alloy) { return !seen.insert(alloy.formula()).second; });
  }
  if (alloys.empty()) {
    if (!names_alloys)
      settings.reject("candidates.elements", "too few elements for any of the prototypes");
    settings.reject(settings.has("candidates.file") ? "candidates.file" : "candidates.formulas",
                    "no alloy is listed");
  }
  if (alloys.size() > chem::kMaxCandidates) {
    throw InputError("{} candidates are over the limit of {}", alloys.size(), chem::kMaxCandidates);
  }
  return alloys;
}

}  // namespace hteflow::studies::alloys
