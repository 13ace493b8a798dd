#include "hteflow/chem/composition.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::chem {
namespace {

constexpr std::string_view kSymbols =
    "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se "
    "Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy "
    "Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu";
constexpr std::size_t kMaxFormulaLength = 500;
constexpr std::int64_t kMaxAmount = 10'000'000'000'000'000;  // 500 of them still add up

/// Reads a formula into exact ratios: every amount is a numerator over one common denominator.
class FormulaReader {
 public:
  explicit FormulaReader(std::string_view formula) : formula_(formula), rest_(formula) {}

  std::vector<Composition::Part> read() {
    Sum sum = read_sum();
    if (!rest_.empty()) fail(fmt::format("unexpected '{}'", rest_));
    if (std::ranges::all_of(sum.parts, [](const auto& part) { return part.amount == 0; })) {
      fail("it holds no element");
    }
    return std::move(sum.parts);
  }

 private:
  struct Sum {
    std::vector<Composition::Part> parts;
    std::int64_t denominator = 1;
  };
  struct Ratio {
    std::int64_t numerator = 1;
    std::int64_t denominator = 1;
  };

  [[noreturn]] void fail(const std::string& why) const {
    throw InputError("cannot read the formula '{}': {}", formula_, why);
  }

  std::int64_t times(std::int64_t a, std::int64_t b) const {
    if (b != 0 && a > kMaxAmount / b) fail("its numbers have too many digits");
    return a * b;
  }

  bool next_is(int (*test)(int)) const {
    return !rest_.empty() && test(static_cast<unsigned char>(rest_.front())) != 0;
  }

  bool take(char letter) {
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Sum read_sum() {
    Sum sum;
    for (rest_ = trim(rest_); next_is(std::isalpha) || rest_.starts_with('(');) {
      add(sum, take('(') ? read_bracket() : read_element());
      rest_ = trim(rest_);
    }
    return sum;
  }

  Sum read_element() {
    const std::string_view start = rest_;
    do rest_.remove_prefix(1);
    while (next_is(std::islower));
    const std::string symbol(start.substr(0, start.size() - rest_.size()));
    if (atomic_number(symbol) == 0) {
      fail(fmt::format("unknown element '{}' (letter case matters, as in MoNb3)", symbol));
    }
    const Ratio amount = read_amount();
    return {{{symbol, amount.numerator}}, amount.denominator};
  }

  Sum read_bracket() {
    Sum inner = read_sum();
    if (!take(')')) fail("a bracket is not closed");
    const std::size_t before = rest_.size();
    const Ratio share = read_amount();
    if (rest_.size() == before) return inner;
    std::int64_t total = 0;
    for (auto& part : inner.parts) {
      total += part.amount;
      part.amount = times(part.amount, share.numerator);
    }
    if (total == 0) fail("a bracket holds no element");
    inner.denominator = times(total, share.denominator);
    return inner;
  }

  Ratio read_amount() {
    if (!next_is(std::isdigit) && !rest_.starts_with('.')) return {};
    Ratio amount{0, 1};
    bool digits = false;
    for (bool decimals = false; next_is(std::isdigit) || (!decimals && rest_.starts_with('.'));) {
      if (take('.')) {
        decimals = true;
        continue;
      }
      amount.numerator = times(amount.numerator, 10) + (rest_.front() - '0');
      if (decimals) amount.denominator = times(amount.denominator, 10);
      rest_.remove_prefix(1);
      digits = true;
    }
    if (!digits) fail("a point stands without digits");
    return amount;
  }

  void add(Sum& sum, const Sum& more) const {
    const std::int64_t shared = std::gcd(sum.denominator, more.denominator);
    for (auto& part : sum.parts) part.amount = times(part.amount, more.denominator / shared);
    for (const auto& part : more.parts) {
      sum.parts.push_back({part.element, times(part.amount, sum.denominator / shared)});
    }
    sum.denominator = times(sum.denominator, more.denominator / shared);
  }

  std::string_view formula_;
  std::string_view rest_;
};

std::string with_amount(const std::string& name, std::int64_t amount) {
  return amount == 1 ? name : name + std::to_string(amount);
}

/// One or two letters as a number.
int letters_of(std::string_view symbol) {
  return static_cast<unsigned char>(symbol[0]) << 8 |
         (symbol.size() > 1 ? static_cast<unsigned char>(symbol[1]) : 0);
}

}  // namespace

std::string_view symbol_of(int atomic_number) {
  static const auto symbols = split_words(kSymbols);
  return atomic_number < 1 || atomic_number > std::ssize(symbols) ? "" : symbols[atomic_number - 1];
}

int atomic_number(std::string_view symbol) {
  static const auto numbers = [] {
    std::vector<std::uint8_t> table(1 << 16);
    for (int n = 1; !symbol_of(n).empty(); ++n) table[letters_of(symbol_of(n))] = n;
    return table;
  }();
  return symbol.empty() || symbol.size() > 2 || symbol.back() == '\0' ? 0
                                                                      : numbers[letters_of(symbol)];
}

std::string element_symbol(std::string_view any_case) {
  any_case = trim(any_case);
  std::string symbol = to_lower(any_case);
  symbol.replace(0, 1, to_upper(any_case.substr(0, 1)));
  if (atomic_number(symbol) == 0) throw InputError("unknown element '{}'", any_case);
  return symbol;
}

Composition::Composition(std::vector<Part> parts) {
  std::ranges::sort(parts, {}, &Part::element);
  for (Part& part : parts) {
    if (part.amount < 0) throw InputError("the amount of {} is negative", part.element);
    if (!parts_.empty() && parts_.back().element == part.element) {
      parts_.back().amount += part.amount;
    } else if (part.amount > 0) {
      parts_.push_back(std::move(part));
    }
  }
  if (parts_.empty()) throw InputError("a composition needs at least one element");
  std::int64_t divisor = 0;
  for (const Part& part : parts_) divisor = std::gcd(divisor, part.amount);
  for (Part& part : parts_) total_ += part.amount /= divisor;
}

Composition Composition::parse(std::string_view formula) {
  if (formula.size() > kMaxFormulaLength) {
    throw InputError("a formula may have at most {} characters", kMaxFormulaLength);
  }
  return Composition(FormulaReader(formula).read());
}

Composition Composition::of_atoms(const std::vector<std::string>& symbols) {
  std::vector<Part> parts;
  parts.reserve(symbols.size());
  for (const std::string& symbol : symbols) parts.push_back({symbol, 1});
  return Composition(std::move(parts));
}

std::vector<std::string> Composition::elements() const {
  std::vector<std::string> result(size());
  std::ranges::transform(parts_, result.begin(), &Part::element);
  return result;
}

std::vector<double> Composition::fractions() const {
  std::vector<double> result(size());
  std::ranges::transform(parts_, result.begin(), [&](const Part& part) {
    return static_cast<double>(part.amount) / static_cast<double>(total_);
  });
  return result;
}

double Composition::fraction(std::string_view element) const {
  const auto part = std::ranges::find(parts_, element, &Part::element);
  return part == parts_.end() ? 0 : static_cast<double>(part->amount) / static_cast<double>(total_);
}

std::string Composition::formula() const {
  std::string text;
  for (const Part& part : parts_) text += with_amount(part.element, part.amount);
  return text;
}

std::string Composition::prototype() const {
  std::vector<std::int64_t> amounts(size());
  std::ranges::transform(parts_, amounts.begin(), &Part::amount);
  std::ranges::sort(amounts, std::greater());
  std::string text;
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    text += with_amount(std::string(1, static_cast<char>('A' + (i % 26))), amounts[i]);
  }
  return text;
}

}  // namespace hteflow::chem
