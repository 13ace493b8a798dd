#include "hteflow/base/headings.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/base/units.hpp"

namespace hteflow {
namespace {

enum class Dimension { stress, density, temperature, length, volume, energy, share };

/// A value v of this unit is `factor` v + `offset` in the first unit of its dimension.
struct KnownUnit {
  std::string_view spellings;  ///< as `unit_key` gives them
  Dimension dimension;
  double factor = 1;
  double offset = 0;
};

constexpr double kGpaPerPsi = 6.894757293168e-6;
constexpr double kKjPerMolPerEv = 96.48533212;

/// Factors are exact or from NIST Special Publication 811.
constexpr auto kKnownUnits = std::to_array<KnownUnit>({
    {"gpa knmm2 gnm2", Dimension::stress},
    {"tpa", Dimension::stress, 1e3},
    {"mpa nmm2 mnm2", Dimension::stress, 1e-3},
    {"kpa", Dimension::stress, 1e-6},
    {"pa nm2", Dimension::stress, 1e-9},
    {"mbar", Dimension::stress, 100},
    {"kbar", Dimension::stress, units::kGpaPerKbar},
    {"psi", Dimension::stress, kGpaPerPsi},
    {"ksi kpsi", Dimension::stress, 1e3 * kGpaPerPsi},
    {"msi mpsi", Dimension::stress, 1e6 * kGpaPerPsi},
    {"hv vhn hvn vpn dph vickers kgfmm2 kgmm2", Dimension::stress, 0.00980665},
    {"eva3", Dimension::stress, units::kGpaPerEvA3},
    {"gcm3 gcc gml mgm3 kgdm3 kgl", Dimension::density},
    {"kgm3", Dimension::density, 1e-3},
    {"lbin3", Dimension::density, 27.67990471},
    {"k kelvin", Dimension::temperature},
    {"c oc celsius", Dimension::temperature, 1, units::kZeroCelsiusK},
    {"f fahrenheit", Dimension::temperature, 5.0 / 9, units::kZeroCelsiusK - 160.0 / 9},
    {"a angstrom", Dimension::length},
    {"pm", Dimension::length, 1e-2},
    {"nm", Dimension::length, 10},
    {"um mum micron", Dimension::length, 1e4},
    {"mm", Dimension::length, 1e7},
    {"bohr", Dimension::length, units::kAngstromPerBohr},
    {"a3 a3atom", Dimension::volume},
    {"nm3 nm3atom", Dimension::volume, 1e3},
    {"cm3mol", Dimension::volume, units::kGramsPerCm3PerAmuA3},
    {"evatom", Dimension::energy},
    {"mevatom", Dimension::energy, 1e-3},
    {"ryatom", Dimension::energy, units::kEvPerRydberg},
    {"kjmol", Dimension::energy, 1 / kKjPerMolPerEv},
    {"jmol", Dimension::energy, 1e-3 / kKjPerMolPerEv},
    {"% pct percent", Dimension::share},
});

bool is_among(std::string_view word, std::string_view words) {
  const auto all = split(words, ' ');
  return std::ranges::find(all, word) != all.end();
}

/// One spelling for "g/cm3", "g cm-3", "g_cm3" and "g/cm$^3$".
std::string unit_key(std::string_view unit) {
  std::string key = to_lower(unit);
  constexpr auto kSpellings = std::to_array<std::pair<const char*, const char*>>({{"\u00b2", "2"},
                                                                                  {"\u00b3", "3"},
                                                                                  {"\u207b", ""},
                                                                                  {"\u00b9", ""},
                                                                                  {"-1", ""},
                                                                                  {"\u00b7", ""},
                                                                                  {"\u00b0", ""},
                                                                                  {"\u00ba", ""},
                                                                                  {"\u2103", "c"},
                                                                                  {"\u00c5", "a"},
                                                                                  {"\u212b", "a"},
                                                                                  {"\u00b5", "u"},
                                                                                  {"\u03bc", "u"},
                                                                                  {"\\circ", ""},
                                                                                  {"degrees", ""},
                                                                                  {"deg", ""},
                                                                                  {"_per_", ""},
                                                                                  {" per ", ""}});
  for (const auto& [from, to] : kSpellings) {
    if (contains(key, from)) boost::replace_all(key, from, to);
  }
  std::erase_if(key, [](char c) { return contains(" _/.-^${}\\*", {&c, 1}); });
  // The number in HV0.5 is the load of the test.
  if (key.starts_with("hv") && key.find_first_not_of("0123456789", 2) == std::string::npos)
    key = "hv";
  return key;
}

const KnownUnit* known_unit(std::string_view unit) {
  static const auto by_spelling = [] {
    std::map<std::string_view, const KnownUnit*> units;
    for (const KnownUnit& known : kKnownUnits)
      for (const std::string_view spelling : split(known.spellings, ' ')) units[spelling] = &known;
    return units;
  }();
  const auto found = by_spelling.find(unit_key(unit));
  return found == by_spelling.end() ? nullptr : found->second;
}

std::string_view without_prefix(std::string_view heading) {
  const std::size_t colon = heading.find(": ");
  return colon == std::string_view::npos ? heading : heading.substr(colon + 2);
}

std::vector<std::string_view> bracketed(std::string_view heading) {
  std::vector<std::string_view> groups;
  for (std::size_t open = heading.find_first_of("(["); open != std::string_view::npos;) {
    const std::size_t close = heading.find_first_of(")]", open);
    groups.push_back(trim(heading.substr(open + 1, close - open - 1)));
    open = heading.find_first_of("([", close);
  }
  return groups;
}

/// Where a known unit starts at the end of "density_g_cm3" or "E / GPa"; npos if none does.
std::size_t unit_suffix_at(std::string_view name) {
  constexpr std::size_t kLongestUnit = 24;
  for (std::size_t at = name.size() - std::min(name.size(), kLongestUnit);
       (at = name.find_first_of("_ /,", at)) != std::string_view::npos; ++at) {
    if (at > 0 && known_unit(name.substr(at + 1))) return at + 1;
  }
  return std::string_view::npos;
}

std::string_view before_brackets(std::string_view heading) {
  return trim(heading.substr(0, heading.find_first_of("([")));
}

/// The heading without its unit.
std::string_view quantity_in(std::string_view heading) {
  const std::string_view name = before_brackets(heading);
  if (name.size() < heading.size() || !unit_in(name).stated()) return name;
  return name.substr(0, unit_suffix_at(name));
}

/// 0 for the same text, more for a looser match, and kNoMatch for none.
constexpr int kNoMatch = 4;
int name_distance(std::string_view wanted, std::string_view heading) {
  if (wanted == heading) return 0;
  const std::string key = heading_key(wanted);
  if (key.empty() || !contains(heading_key(heading), key)) return kNoMatch;
  if (key == heading_key(heading)) return 1;
  if (key == heading_key(without_prefix(heading))) return 2;
  const std::string_view name = quantity_in(heading);
  return key == heading_key(name) || key == heading_key(without_prefix(name)) ? 3 : kNoMatch;
}

/// The ASCII for a character of three bytes: empty to drop it, and nothing to keep it.
std::optional<std::string> plain_form(std::string_view character) {
  if (contains("\ufeff \u200b \u200c \u200d \u200e \u2060", character)) return "";
  if (contains("\u2002 \u2003 \u2009 \u200a \u202f \u3000", character)) return " ";
  if (character == "\u2212") return "-";
  const auto byte = [&](int i) { return static_cast<unsigned char>(character[i]); };
  if (byte(0) != 0xef || (byte(1) != 0xbc && byte(1) != 0xbd)) return std::nullopt;
  // U+FF01 to U+FF5E follow the order of ASCII. Separators stay as they are.
  const int ascii = 0x20 + 0x40 * (byte(1) - 0xbc) + (byte(2) - 0x80);
  if (ascii <= 0x20 || ascii >= 0x7f) return std::nullopt;
  std::string letter(1, static_cast<char>(ascii));
  if (std::isalnum(ascii) == 0 && !contains("()[].%+-", letter)) return std::nullopt;
  return letter;
}

}  // namespace

std::string plain_characters(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto first = static_cast<unsigned char>(text[i]);
    const auto form =
        first >= 0xe0 && i + 2 < text.size() ? plain_form(text.substr(i, 3)) : std::nullopt;
    if (form) {
      plain += *form;
      i += 2;
    } else if (first == 0xc2 && text.substr(i).starts_with("\u00a0")) {
      plain += ' ';
      ++i;
    } else {
      plain += text[i];
    }
  }
  return plain;
}

std::string heading_key(std::string_view heading) {
  std::string key = to_lower(heading);
  std::erase_if(key, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0; });
  return key;
}

std::vector<std::size_t> matching_headings(std::string_view name,
                                           const std::vector<std::string>& headings) {
  std::vector<std::size_t> found;
  for (const std::string_view alternative : split(name, '|')) {
    int best = kNoMatch - 1;
    for (std::size_t i = 0; i < headings.size(); ++i) {
      const int distance = name == headings[i] ? 0 : name_distance(alternative, headings[i]);
      if (distance < best) found.clear();
      if (distance <= best) found.push_back(i);
      best = std::min(best, distance);
    }
    if (!found.empty()) break;
  }
  return found;
}

std::vector<std::size_t> convertible_headings(std::string_view name,
                                              const std::vector<std::string>& headings) {
  std::vector<std::size_t> found = matching_headings(name, headings);
  if (!found.empty()) return found;
  const Unit wanted = unit_in(name);
  if (!wanted.stated()) return found;
  const std::string key = heading_key(without_prefix(quantity_in(name)));
  for (std::size_t i = 0; i < headings.size() && !key.empty(); ++i) {
    if (!contains(heading_key(headings[i]), key) ||
        key != heading_key(without_prefix(quantity_in(headings[i]))))
      continue;
    const Unit unit = unit_in(headings[i]);
    if (unit.stated() && unit_conversion(unit.text, wanted.text)) found.push_back(i);
  }
  return found;
}

std::string hint_or_list(std::string_view name, std::vector<std::string> headings) {
  constexpr std::size_t kListed = 20;
  constexpr std::size_t kLongest = 60;
  std::erase(headings, "");
  std::string hint = did_you_mean(name, headings);
  if (!hint.empty() || headings.empty()) return hint;
  const char* more = headings.size() > kListed ? " and more" : "";
  headings.resize(std::min(headings.size(), kListed));
  for (std::string& heading : headings) heading.resize(std::min(heading.size(), kLongest));
  return fmt::format(" among '{}'{}", join(headings, "', '"), more);
}

Unit unit_in(std::string_view heading) {
  std::vector<std::string_view> groups = bracketed(heading);
  std::erase_if(groups, [](std::string_view group) {
    return group.empty() || is_among(to_lower(group),
                                     "- exp exp. expt experiment experimental measured calc calc. "
                                     "calculated dft mean avg average rt");
  });
  for (std::size_t i = groups.size(); i-- > 0;) {
    if (known_unit(groups[i])) return {std::string(groups[i])};
  }
  if (!groups.empty()) return {std::string(groups.back())};

  const std::string_view name = without_prefix(before_brackets(heading));
  if (const std::size_t at = unit_suffix_at(name); at != std::string_view::npos) {
    // A number before the unit is a multiplier ("E 10^3 MPa") or a condition ("E at 300 K").
    const std::string_view before = split(trim(name.substr(0, at - 1)), name[at - 1]).back();
    const std::string unit(trim(name.substr(at)));
    const std::size_t lead = before.find_first_not_of("x*");
    const bool counted =
        lead != std::string_view::npos && contains("0123456789", {&before[lead], 1});
    if (!counted) return {unit, unit.size() == 1 && !contains("K%", unit)};
    if (!is_temperature_unit(unit)) return {fmt::format("{} {}", before, unit)};
  }
  std::string words = to_lower(name);
  std::ranges::replace(words, '_', ' ');
  for (const std::string_view word : split_words(words)) {
    const std::string key = unit_key(word);
    if (is_among(key, "hv vhn vickers hrc hrb hb hbw brinell rockwell knoop")) return {key, true};
  }
  return {};
}

bool is_known_unit(std::string_view unit) { return known_unit(unit) != nullptr; }

bool is_temperature_unit(std::string_view unit) {
  const KnownUnit* known = known_unit(unit);
  return known != nullptr && known->dimension == Dimension::temperature;
}

std::optional<Conversion> unit_conversion(std::string_view from, std::string_view to) {
  if (unit_key(from) == unit_key(to)) return Conversion{};
  const KnownUnit* given = known_unit(from);
  const KnownUnit* wanted = known_unit(to);
  if (!given || !wanted || given->dimension != wanted->dimension) return std::nullopt;
  return Conversion{given->factor / wanted->factor,
                    (given->offset - wanted->offset) / wanted->factor};
}

Conversion heading_conversion(std::string_view from, std::string_view to) {
  const Unit given = unit_in(from);
  const Unit wanted = unit_in(to);
  if (given.text.empty() || wanted.text.empty()) return {};
  if (const auto conversion = unit_conversion(given.text, wanted.text)) return *conversion;
  throw InputError(
      "'{0}' is in '{1}', which cannot be converted to the '{2}' of '{3}'; give the column in {2}, "
      "with ({2}) in its heading",
      from, given.text, wanted.text, to);
}

}  // namespace hteflow
