#pragma once

#include <map>

#include "hteflow/base/headings.hpp"
#include "hteflow/studies/filter.hpp"

namespace hteflow::studies::language {

/// All maps but `units` are by `key_of`.
struct Vocabulary {
  using Columns = std::map<std::string, std::vector<std::string>>;

  Columns columns;
  /// The same among those with a symbol or a unit: `B` is a modulus here, and an element there.
  Columns quantities;
  Columns ambiguous;                  ///< labels that several columns share
  std::map<std::string, Term> words;  ///< those that are a condition by themselves
  std::map<std::string, std::map<std::string, Conversion>> units;  ///< by column, and then by key
  std::set<std::string> prose;  ///< columns whose values have spaces
};

const Vocabulary& vocabulary();

/// With typographic characters, such as − and ₃, as they are typed.
std::string as_typed(std::string text);
/// A phrase as typed, in lower case, without apostrophes, and with one space for commas and spaces.
std::string key_of(std::string_view phrase);

/// The amount of each element, or nothing unless `text` is symbols with optional numbers.
std::optional<std::map<std::string, double>> amounts_in(std::string_view text);

/// Throws InputError for a name that stands for no column, or for several.
[[noreturn]] void refuse_column(const std::string& name);

std::vector<Term> parse_terms(const std::string& expression);

}  // namespace hteflow::studies::language
