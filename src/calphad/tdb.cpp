#include "tdb.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <unordered_map>
#include <utility>

#include "hteflow/base/text.hpp"
#include "statements.hpp"

namespace hteflow::calphad {
namespace {

constexpr std::size_t kMaxTdbBytes = std::size_t{64} << 20;
constexpr std::size_t kMaxPhases = 10000;
constexpr std::size_t kMaxSublattices = 20;
constexpr int kMaxOrder = 20;
constexpr int kMaxFunctionDepth = 200;

/// Nothing for volumes, mobilities and other properties that leave G at one atmosphere alone.
std::optional<Parameter::Type> parameter_type(std::string_view name) {
  static const std::set<std::string_view> kIgnored = {
      "V0", "VA", "VB", "VC", "VK", "MQ", "MF", "DQ", "DF", "VISC", "ELRS", "THCD", "SIGM", "XI"};
  if (name == "G" || name == "L") return Parameter::Type::energy;
  if (name == "TC") return Parameter::Type::curie;
  if (name.size() > 1 && abbreviates(name, "BMAGN")) return Parameter::Type::moment;
  if (kIgnored.contains(name)) return std::nullopt;
  return Parameter::Type::unknown;
}

/// Reads "CR%,FE : VA". Names are sorted: L(B,A;1) means L(A,B;1) in every CALPHAD program.
Constituents read_constituents(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](char c) { return c == ',' || c == '%'; }, ' ');
  Constituents result;
  for (const std::string_view sublattice : split(spaced, ':')) {
    const auto words = split_words(sublattice);
    if (words.empty()) continue;
    std::ranges::sort(result.emplace_back(words.begin(), words.end()));
  }
  return result;
}

/// Takes the first word off `text`.
std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(word.size());
  return word;
}

std::string_view before(std::string_view text, std::string_view marks) {
  return trim(text.substr(0, text.find_first_of(marks)));
}

class TdbReader {
 public:
  explicit TdbReader(std::string source) {
    tdb_.source = std::move(source);
    tdb_.species[std::string(kVacancy)] = {};
    tdb_.species["/-"].charged = true;
    where_.file = tdb_.source;
  }

  /// Statements are taken by kind, so a name may be used above its declaration.
  Tdb read(std::vector<Statement> statements) {
    std::ranges::stable_sort(statements, {}, &Statement::keyword);
    for (const Statement& statement : statements) {
      where_.line = statement.line;
      apply(statement.keyword, statement.body);
    }
    if (tdb_.elements.empty() || tdb_.phases.empty()) {
      throw InputError(tdb_.at(0), "not a TDB database: it declares no element or no phase");
    }
    for (const Phase& phase : tdb_.phases) {
      if (phase.constituents.empty()) {
        throw InputError(tdb_.at(phase.line), "phase {} has no CONSTITUENT statement", phase.name);
      }
    }
    predefine("R", fmt::format(",, {}; N", kGasConstant));
    predefine("RTLNP", ",, R*T*LN(1E-5*P); N");
    heights_.assign(tdb_.functions.size(), kUnseen);
    for (std::size_t i = 0; i < tdb_.functions.size(); ++i) height(i);
    return std::move(tdb_);
  }

 private:
  static constexpr int kUnseen = -1;
  static constexpr int kOnPath = -2;

  void apply(Keyword keyword, std::string_view body) {
    switch (keyword) {
      case Keyword::element:
        element(body);
        break;
      case Keyword::species:
        species(body);
        break;
      case Keyword::function:
        function(body);
        break;
      case Keyword::phase:
        phase(body);
        break;
      case Keyword::constituent:
      case Keyword::add_constituent:
        constituents(body, keyword == Keyword::add_constituent);
        break;
      case Keyword::parameter:
        parameter(body);
        break;
      case Keyword::type_definition:
        apply_type_definition(tdb_, body, where_.line);
        break;
      case Keyword::default_command:
        apply_default_command(tdb_, body);
        break;
      default:
        break;
    }
  }

  void element(std::string_view body) {
    const auto words = split_words(body);
    if (words.empty() || words.size() > 6) {
      throw InputError(where_,
                       "ELEMENT needs a name, a phase and three numbers; is a '!' missing?");
    }
    const std::string name(words[0]);
    if (name == kVacancy || name == "/-") return;
    tdb_.elements.insert(name);
    tdb_.species[name] = {{{name, 1.0}}};
  }

  void species(std::string_view body) {
    const auto words = split_words(body);
    if (words.size() != 2) {
      throw InputError(where_, "SPECIES needs a name and a formula; is a '!' missing?");
    }
    Species result{{}, contains(words[1], "/")};
    for (std::string_view rest = before(words[1], "/"); !rest.empty();) {
      std::string name(rest.substr(0, 2));
      if (!tdb_.elements.contains(name) && name != kVacancy) name.resize(1);
      rest.remove_prefix(name.size());
      const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789."));
      rest.remove_prefix(digits.size());
      const double count = digits.empty() ? 1 : parse_number(digits).value_or(0);
      if (name == kVacancy) continue;
      if (!tdb_.elements.contains(name) || count <= 0) {
        throw InputError(where_, "{} is not a formula of declared elements", words[1]);
      }
      result.atoms[name] += count;
    }
    tdb_.species[std::string(words[0])] = result;
  }

  std::size_t function_index(std::string_view name) {
    const auto [entry, added] =
        function_index_.try_emplace(std::string(name), tdb_.functions.size());
    if (added) tdb_.functions.push_back({entry->first, std::nullopt, where_.line});
    return entry->second;
  }

  Piecewise formula(std::string_view text) {
    return {text, where_, [this](std::string_view name) { return function_index(name); }};
  }

  void function(std::string_view body) {
    const std::string_view name = before(take_word(body), "#");
    Piecewise read = formula(body);
    Function& entry = tdb_.functions[function_index(name)];
    if (entry.formula) {
      throw InputError(where_, "function {} is repeated; it is also on line {}", name, entry.line);
    }
    entry.formula = std::move(read);
    entry.line = where_.line;
  }

  void predefine(const std::string& name, const std::string& text) {
    if (!tdb_.functions[function_index(name)].formula) function(name + " " + text);
  }

  /// The longest chain of functions below this one. Throws if it is circular.
  int height(std::size_t index) {
    const Function& entry = tdb_.functions[index];
    if (heights_[index] >= 0) return heights_[index];
    path_.push_back(entry.name);
    if (heights_[index] == kOnPath) {
      path_.erase(path_.begin(), std::ranges::find(path_, entry.name));
      throw InputError(tdb_.at(entry.line), "circular function: {}", join(path_, " -> "));
    }
    heights_[index] = kOnPath;
    int tallest = 0;
    if (std::ssize(path_) > kMaxFunctionDepth) {
      tallest = kMaxFunctionDepth;
    } else if (entry.formula) {
      for (const std::size_t used : entry.formula->uses())
        tallest = std::max(tallest, height(used) + 1);
    }
    if (tallest >= kMaxFunctionDepth) {
      throw InputError(tdb_.at(entry.line), "functions are nested more than {} deep",
                       kMaxFunctionDepth);
    }
    path_.pop_back();
    return heights_[index] = tallest;
  }

  void phase(std::string_view body) {
    const auto words = split_words(body);
    const std::size_t count = words.size() > 2 ? parse_integer(words[2]).value_or(0) : 0;
    if (count < 1 || count > kMaxSublattices || words.size() < 3 + count) {
      throw InputError(where_,
                       "PHASE needs a name, type codes, 1 to {} sublattices and the sites of each",
                       kMaxSublattices);
    }
    Phase result;
    result.name = before(words[0], ":");
    if (words[0].size() > result.name.size() + 1) result.kind = words[0][result.name.size() + 1];
    result.type_codes = words[1];
    result.line = where_.line;
    for (std::size_t i = 0; i < count; ++i) {
      result.sites.push_back(parse_number(words[3 + i]).value_or(0));
      if (result.sites.back() <= 0) {
        throw InputError(where_, "expected a positive number of sites, found '{}'", words[3 + i]);
      }
    }
    if (const Phase* const earlier = tdb_.find_phase(result.name)) {
      throw InputError(where_, "phase {} is repeated; it is also on line {}", result.name,
                       earlier->line);
    }
    declare(std::move(result));
  }

  Phase& declare(Phase added) {
    if (tdb_.phases.size() == kMaxPhases)
      throw InputError(where_, "more than {} phases", kMaxPhases);
    tdb_.phase_index[added.name] = tdb_.phases.size();
    return tdb_.phases.emplace_back(std::move(added));
  }

  /// By its name or by an abbreviation that fits no other.
  Phase* find_phase(std::string_view name) {
    if (const auto found = tdb_.phase_index.find(name); found != tdb_.phase_index.end()) {
      return &tdb_.phases[found->second];
    }
    const auto fits = [&](const Phase& each) { return abbreviates(name, each.name); };
    if (std::ranges::count_if(tdb_.phases, fits) != 1) return nullptr;
    return &*std::ranges::find_if(tdb_.phases, fits);
  }

  void check(const Constituents& array, const Phase& owner, bool wildcards) const {
    if (array.size() != owner.sites.size()) {
      throw InputError(where_, "phase {} has {} sublattices, but {} are given", owner.name,
                       owner.sites.size(), array.size());
    }
    for (const auto& sublattice : array) {
      if (const auto twice = std::ranges::adjacent_find(sublattice); twice != sublattice.end()) {
        throw InputError(where_, "{} is named twice on one sublattice", *twice);
      }
      for (const std::string& name : sublattice) {
        if (tdb_.species.contains(name)) continue;
        if (wildcards && name == kWildcard && sublattice.size() == 1) continue;
        throw InputError(where_, "'{}' is not a declared element or species", name);
      }
    }
  }

  void constituents(std::string_view body, bool adding) {
    const std::string_view name = before(body, ":");
    Phase* const owner = find_phase(name);
    if (!owner) throw InputError(where_, "phase {} is not declared", name);
    body.remove_prefix(body.find(name) + name.size());
    // The letter of LIQUID:L is not a constituent.
    if (body.starts_with(std::string{':', owner->kind}) && trim(body.substr(2)).starts_with(':')) {
      body.remove_prefix(2);
    }
    Constituents array = read_constituents(body);
    if (!adding && !owner->constituents.empty()) {
      throw InputError(where_, "the constituents of {} are given twice", owner->name);
    }
    for (std::size_t s = 0; s < std::min(array.size(), owner->constituents.size()); ++s) {
      std::vector<std::string> both;
      std::ranges::set_union(array[s], owner->constituents[s], std::back_inserter(both));
      array[s] = both;
    }
    check(array, *owner, false);
    owner->constituents = std::move(array);
  }

  void parameter(std::string_view body) {
    const std::size_t open = body.find('(');
    const std::size_t comma = body.find(',', open);
    const std::size_t close = body.find(')', comma);
    if (close == std::string_view::npos) {
      throw InputError(where_, "expected a parameter such as G(PHASE,A:B;0)");
    }
    const std::string_view type_name = before(body, "(&");
    const auto type = parameter_type(type_name);
    if (!type) return;
    const std::string_view array = body.substr(comma + 1, close - comma - 1);
    const std::size_t semicolon = array.find(';');
    const auto order = semicolon == std::string_view::npos
                           ? 0
                           : parse_integer(array.substr(semicolon + 1)).value_or(-1);
    if (order < 0 || order > kMaxOrder) {
      throw InputError(where_, "the order after ';' must be 0 to {}", kMaxOrder);
    }
    Parameter result{*type,
                     std::string(type_name),
                     read_constituents(before(array, ";")),
                     static_cast<int>(order),
                     formula(body.substr(close + 1)),
                     where_.line};

    const std::string_view name = before(body.substr(open + 1), ",:&");
    Phase* const owner = find_phase(name);
    if (!owner) {
      note_fault(fmt::format("phase {} is not declared", name), name, result);
      return;
    }
    // Neutral species of an ionic liquid are written without their cation sublattice.
    if (owner->kind == 'Y') return;
    if (is_left_over(result.constituents)) return;
    check(result.constituents, *owner, true);
    if (*type != Parameter::Type::unknown) note_once(*owner, result);
    owner->parameters.push_back(std::move(result));
  }

  /// Databases keep the parameters of molecules and ions that they have taken out. Any other
  /// unknown name may be a misspelt element.
  bool is_left_over(const Constituents& array) const {
    const auto removed = [&](const std::string& name) {
      return name.find_first_of("+-123456789") != std::string::npos && !tdb_.species.contains(name);
    };
    return std::ranges::any_of(
        array, [&](const auto& names) { return std::ranges::any_of(names, removed); });
  }

  void note_fault(const std::string& cause, std::string_view owner, const Parameter& faulty) {
    tdb_.faults.push_back({where_.str() + ": " + cause, std::string(owner), faulty.constituents});
  }

  void note_once(const Phase& owner, const Parameter& added) {
    std::string key =
        fmt::format("{} {} {}", static_cast<int>(added.type), owner.name, added.order);
    const Constituents array = owner.symmetric()
                                   ? *symmetric_images(added.constituents, owner.kind).begin()
                                   : added.constituents;
    for (const auto& sublattice : array) key.append(":").append(join(sublattice, ","));
    const auto [entry, is_new] = parameter_lines_.try_emplace(std::move(key), added.line);
    if (is_new) return;
    note_fault(fmt::format("this parameter of {} is repeated; it is also on line {}", owner.name,
                           entry->second),
               owner.name, added);
  }

  Tdb tdb_;
  Location where_;
  std::unordered_map<std::string, std::size_t> function_index_;
  std::unordered_map<std::string, std::size_t> parameter_lines_;
  std::vector<int> heights_;
  std::vector<std::string> path_;
};

}  // namespace

std::set<Constituents> symmetric_images(const Constituents& array, char kind) {
  std::set<Constituents> images;
  std::array<std::size_t, 4> order{0, 1, 2, 3};
  do {
    if (kind == 'B' && order[0] / 2 != order[1] / 2) continue;
    Constituents image = array;
    for (std::size_t s = 0; s < order.size(); ++s) image[s] = array[order[s]];
    images.insert(image);
  } while (std::ranges::next_permutation(order).found);
  return images;
}

Tdb read_tdb(std::string_view text, std::string source) {
  if (text.size() > kMaxTdbBytes) {
    throw InputError(Location{source}, "a database may have at most {} MB", kMaxTdbBytes >> 20);
  }
  auto statements = split_statements(text, source);
  return TdbReader(std::move(source)).read(std::move(statements));
}

}  // namespace hteflow::calphad
