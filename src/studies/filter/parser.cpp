// Reads an expression of the filter into terms. templates/report/filter_parser.js does the same.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "hteflow/base/error.hpp"
#include "hteflow/base/schema.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/chem/composition.hpp"
#include "vocabulary.hpp"

namespace hteflow::studies::language {
namespace {

constexpr std::size_t kLongestExpression = 2000;
constexpr std::size_t kLongestPhrase = 8;
/// Tian's hardness and Vickers' share the symbol HV. The first is under this, and the second over.
constexpr double kLeastVickersHardness = 50;

/// Text in quotes, a list in brackets, a run of signs, or a word.
std::vector<std::string_view> tokens_of(std::string_view text) {
  constexpr auto kNone = std::string_view::npos;
  std::vector<std::string_view> tokens;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n,", at)) != kNone;) {
    const char first = text[at];
    std::size_t end = text.find_first_not_of("<>=!", at);
    if (end == at) end = text.find_first_of(" \t\r\n,<>=!", at);
    if (first == '"' || first == '[') {
      const std::size_t closing = text.find(first == '"' ? '"' : ']', at + 1);
      if (closing != kNone) end = closing + 1;
    }
    tokens.push_back(text.substr(at, end - at));
    at += tokens.back().size();
  }
  return tokens;
}

bool is_sign(std::string_view token) {
  return token != "!" && contains("<>=!", token.substr(0, 1));
}

/// The number with which `text` begins, which is then removed from it.
std::optional<double> take_number(std::string_view& text) {
  const bool plus = text.starts_with('+') && !text.starts_with("+-");
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin() + (plus ? 1 : 0), text.end(), number);
  if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
  text.remove_prefix(end - text.begin());
  return number;
}

/// Such as AB or A2BC.
bool is_prototype(std::string_view word) {
  char next = 'a';
  for (const char c : to_lower(word)) {
    const bool is_count = next > 'a' && c >= '0' && c <= '9';
    if (!is_count && c != next++) return false;
  }
  return next > 'b';
}

bool is_any_unit(const std::string& key) {
  return std::ranges::any_of(vocabulary().units,
                             [&](const auto& entry) { return entry.second.contains(key); });
}

[[noreturn]] void refuse_word(const std::string& word) {
  const Vocabulary& known = vocabulary();
  const std::string key = key_of(word);
  if (key == "or" || key == "|" || key == "||")
    throw InputError("the filter has no 'or': a row must meet every condition");
  if (known.columns.contains(key)) {
    throw InputError("'{0}' is a column; compare it with a value, as in {0}{1}", word,
                     known.quantities.contains(key) ? ">1" : "=VALUE");
  }
  std::vector<std::string> words;
  words.reserve(known.words.size());
  for (const auto& entry : known.words) words.push_back(entry.first);
  const std::string hint = did_you_mean(word, words);
  throw InputError("'{}' is not understood{}", word,
                   hint.empty() ? "; write a comparison (E>200), an element (Mo), an alloy (MoNb), "
                                  "a prototype, a state or a flag"
                                : hint);
}

Term term_of_word(const std::string& word) {
  if (word.starts_with('@')) return {.kind = Term::Kind::tag, .value = word};
  if (contains(word, "@")) return {.columns = {"name"}, .value = word};
  if (is_prototype(word)) return {.columns = {"prototype"}, .value = word};
  if (chem::atomic_number(word) == 0 && amounts_in(word))
    return {.columns = {"formula"}, .value = word};
  const std::string symbol = to_upper(word.substr(0, 1)) + to_lower(word.substr(1));
  if (chem::atomic_number(symbol) == 0) refuse_word(word);
  return {.kind = Term::Kind::element, .value = symbol};
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), tokens_(tokens_of(text)) {}

  std::vector<Term> terms() {
    std::vector<Term> all;
    while (at_ < tokens_.size()) {
      if (skip("and")) continue;
      const bool negated = skip_negation();
      all.push_back(term());
      all.back().negated = negated;
    }
    return all;
  }

 private:
  bool skip(std::string_view word) {
    if (to_lower(tokens_[at_]) != word) return false;
    ++at_;
    return true;
  }

  bool skip_negation() {
    if (skip("not") || skip("!") || skip("-")) {
      if (at_ == tokens_.size()) throw InputError("a condition must follow '{}'", tokens_.back());
      return true;
    }
    if (!tokens_[at_].starts_with('-')) return false;
    tokens_[at_].remove_prefix(1);
    return true;
  }

  /// The tokens from the present one up to `end`.
  std::string phrase(std::size_t end) const {
    return join({tokens_.begin() + at_, tokens_.begin() + end}, " ");
  }

  /// The place of the next sign, or the end.
  std::size_t next_sign() const {
    return std::find_if(tokens_.begin() + at_, tokens_.end(), is_sign) - tokens_.begin();
  }

  /// Takes the longest phrase that is known, and gives its key. The word before a sign is a column.
  template <class Known>
  std::optional<std::string> take_phrase(const Known& is_known) {
    const std::size_t sign = next_sign();
    const std::size_t last = sign == tokens_.size() || sign == at_ ? sign : sign - 1;
    for (std::size_t end = std::min(last, at_ + kLongestPhrase); end > at_; --end) {
      std::string key = key_of(phrase(end));
      if (!is_known(key)) continue;
      at_ = end;
      return key;
    }
    return std::nullopt;
  }

  Term term() {
    const std::size_t sign = next_sign();
    if (sign == at_) {
      throw InputError("a column must come before '{}'; write a range as E>100 E<200",
                       tokens_[sign]);
    }
    if (sign < tokens_.size()) {
      const std::string name = phrase(sign);
      if (known_.columns.contains(key_of(name)) || schema::base_of(name) != nullptr) {
        at_ = sign;
        return comparison(name);
      }
      if (sign == at_ + 1 || known_.ambiguous.contains(key_of(name))) refuse_column(name);
    }
    const auto key =
        take_phrase([&](const std::string& one) { return known_.words.contains(one); });
    return key ? known_.words.at(*key) : term_of_word(std::string(tokens_[at_++]));
  }

  Term comparison(const std::string& name) {
    constexpr std::array<std::string_view, 6> kRelations{"=", "!=", "<", "<=", ">", ">="};
    const std::string_view sign = tokens_[at_++];
    const auto found = known_.columns.find(key_of(name));
    Term term{.columns = found == known_.columns.end() ? std::vector{name} : found->second,
              .relation = std::string(sign == "==" ? "=" : sign)};
    if (std::ranges::count(kRelations, term.relation) == 0)
      throw InputError("'{}' is no comparison; write <, <=, >, >=, = or !=", sign);
    if (at_ == tokens_.size() || is_sign(tokens_[at_]))
      throw InputError("a value must follow '{}{}'", name, sign);
    const auto quantity = known_.quantities.find(key_of(name));
    const bool is_quantity = quantity != known_.quantities.end();
    std::string_view rest = tokens_[at_];
    term.limit = take_number(rest);
    if (term.limit && (term.orders() || is_quantity)) {
      if (is_quantity) term.columns = quantity->second;
      if (name == "HV" && *term.limit > kLeastVickersHardness) term.columns = {"hardness_HV"};
      term.value = tokens_[at_];
      take_unit(rest, term);
      return term;
    }
    if (term.orders() || (is_quantity && quantity->second == term.columns))
      throw InputError("a number must follow '{}{}', not '{}'", name, sign, tokens_[at_]);
    take_text(term);
    return term;
  }

  /// `rest` is what follows the number in its token.
  void take_unit(std::string_view rest, Term& term) {
    if (rest.empty()) {
      ++at_;
    } else {
      tokens_[at_] = rest;
    }
    const std::size_t start = at_;
    const std::optional<std::string> unit = take_phrase(is_any_unit);
    if (!unit && rest.empty()) return;
    const std::string& column = term.columns.front();
    const auto own = known_.units.find(column);
    if (own == known_.units.end())
      throw InputError("{} takes no unit, such as '{}'", column, tokens_[start]);
    const auto found = own->second.find(unit.value_or(""));
    if (found == own->second.end()) {
      throw InputError("{} is in {}, not in '{}'", column, schema::base_of(column)->unit,
                       tokens_[start]);
    }
    term.limit = (*term.limit * found->second.factor) + found->second.offset;
  }

  void take_text(Term& term) {
    const std::string& column = term.columns.front();
    std::string_view value = tokens_[at_++];
    if (value.size() > 1 && value.starts_with('"') && value.ends_with('"')) {
      value = value.substr(1, value.size() - 2);
    } else if (known_.prose.contains(column)) {
      value = trim(text_.substr(value.begin() - text_.begin()));
      at_ = tokens_.size();
    }
    term.value = value;
    term.limit = parse_number(value);
    const auto word = known_.words.find(key_of(value));
    term.declared =
        value == "[]" || (word != known_.words.end() && word->second.columns == term.columns &&
                          word->second.value == word->first);
  }

  const Vocabulary& known_ = vocabulary();
  std::string_view text_;
  std::vector<std::string_view> tokens_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Term> parse_terms(const std::string& expression) {
  const std::string text = as_typed(expression);
  if (text.size() > kLongestExpression)
    throw InputError("a filter may have at most {} characters", kLongestExpression);
  return Parser(text).terms();
}

}  // namespace hteflow::studies::language
