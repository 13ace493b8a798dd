// What the terms of a filter say of a row. templates/report/filter.js does the same.

#include "hteflow/studies/filter.hpp"

#include <algorithm>
#include <cmath>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"
#include "vocabulary.hpp"

namespace hteflow::studies::language {
namespace {

constexpr std::size_t kMostExamples = 8;

using Amounts = std::map<std::string, double>;

/// A candidate that has not begun has only its name.
Amounts amounts_of(const Json& row) {
  const std::string name = row.value("formula", row.value("name", ""));
  return amounts_in(split(name, '@').front()).value_or(Amounts());
}

bool in_proportion(const Amounts& a, const Amounts& b) {
  return std::ranges::equal(a, b, [&](const auto& one, const auto& other) {
    const double ratio = one.second / other.second * b.begin()->second / a.begin()->second;
    return one.first == other.first && std::abs(ratio - 1) < 1e-9;
  });
}

/// Null if the row lacks the term's columns.
const Json* cell_for(const Term& term, const Json& row) {
  for (const std::string& column : term.columns)
    if (const auto found = row.find(column); found != row.end()) return &*found;
  return nullptr;
}

std::string text_of(const Json& cell) {
  return cell.is_string() ? cell.get<std::string>() : dump(cell);
}

/// A list equals each of its entries, and a formula the same composition however it is written.
bool equals(const Term& term, const Json& cell, const Json& row) {
  const std::string wanted = to_lower(term.value);
  const auto is_wanted = [&](const Json& one) {
    return to_lower(as_typed(text_of(one))) == wanted;
  };
  if (is_wanted(cell) || (cell.is_array() && std::ranges::any_of(cell, is_wanted))) return true;
  if (term.columns.front() != "formula") return false;
  const std::optional<Amounts> amounts = amounts_in(term.value);
  return is_wanted(row.value("written_as", Json(cell))) ||
         (amounts && in_proportion(*amounts, amounts_of(row)));
}

bool compares(const Term& term, const Json& row) {
  const Json* cell = cell_for(term, row);
  if (cell == nullptr || cell->is_null()) return false;
  if (cell->is_number() && term.limit) {
    const auto value = cell->get<double>();
    if (value == *term.limit) return term.relation.ends_with('=') && term.relation != "!=";
    return term.relation == "!=" || term.relation.starts_with(value < *term.limit ? '<' : '>');
  }
  if (term.orders()) return false;
  if (equals(term, *cell, row)) return term.relation == "=";
  return term.relation == "!=" && !text_of(*cell).empty();
}

/// Without regard to `negated`.
bool is_met(const Term& term, const Json& row) {
  switch (term.kind) {
    case Term::Kind::element:
      return amounts_of(row).contains(term.value);
    case Term::Kind::size:
      return std::to_string(amounts_of(row).size()) == term.value;
    case Term::Kind::tag:
      return row.value("name", "").ends_with(term.value);
    case Term::Kind::comparison:
      break;
  }
  return compares(term, row);
}

/// Whether the language has a word for each value of the column.
bool has_declared_values(const Term& term) {
  return std::ranges::any_of(
      vocabulary().words, [&](const auto& entry) { return entry.second.columns == term.columns; });
}

}  // namespace
}  // namespace hteflow::studies::language

namespace hteflow::studies {

Filter::Filter(const std::vector<std::string>& expressions) {
  for (const std::string& expression : expressions) {
    const std::vector<Term> more = language::parse_terms(expression);
    if (more.empty()) throw InputError("a condition is empty; write one such as E>200");
    terms_.insert(terms_.end(), more.begin(), more.end());
  }
}

bool Filter::keeps(const Json& row) const {
  return std::ranges::all_of(
      terms_, [&](const Term& term) { return language::is_met(term, row) != term.negated; });
}

bool Filter::asks_for_unfinished() const {
  return std::ranges::any_of(terms_, [](const Term& term) {
    const bool affirms = (term.relation == "=") != term.negated;
    return term.columns == std::vector<std::string>{"state"} &&
           affirms != (to_lower(term.value) == "finished");
  });
}

FilterCheck::FilterCheck(const Filter& filter) {
  for (const Term& term : filter.terms()) evidence_.push_back({term});
}

void FilterCheck::see(const Json& row) {
  has_rows_ = true;
  for (Evidence& evidence : evidence_) evidence.see(row);
}

std::optional<std::string> FilterCheck::fault() const {
  for (const Evidence& evidence : evidence_)
    if (auto found = evidence.fault(); found && has_rows_) return found;
  return std::nullopt;
}

void FilterCheck::Evidence::see(const Json& row) {
  if (has_value || (has_number && term.limit)) return;
  if (term.kind != Term::Kind::comparison) {
    has_value = language::is_met(term, row);
    return;
  }
  const Json* cell = language::cell_for(term, row);
  has_column = has_column || cell != nullptr;
  if (cell == nullptr || cell->is_null()) return;
  has_number = has_number || cell->is_number();
  has_truth = has_truth || cell->is_boolean();
  if (cell->is_number()) return;
  has_value = !term.orders() && language::equals(term, *cell, row);
  if (examples.size() >= language::kMostExamples) return;
  for (const Json& one : *cell) examples.insert(language::text_of(one));
}

bool FilterCheck::Evidence::knows_value() const {
  if (has_value || term.declared) return true;
  const bool is_blank = !has_number && examples.empty();
  const std::string value = to_lower(term.value);
  if (term.limit && (has_number || is_blank)) return true;
  if ((value == "true" || value == "false") && (has_truth || is_blank)) return true;
  // Free text may be said to differ from a word that no row has.
  return term.relation == "!=" && !has_truth && !has_number && !contains(value, " ") &&
         !language::has_declared_values(term);
}

std::optional<std::string> FilterCheck::Evidence::fault() const {
  if (term.kind != Term::Kind::comparison) {
    if (has_value || term.declared) return std::nullopt;
    return fmt::format("no candidate of this campaign has {}", term.value);
  }
  const std::string& column = term.columns.front();
  if (!has_column) return fmt::format("no row of this campaign has the column '{}'", column);
  if (term.orders()) {
    if (has_number || examples.empty()) return std::nullopt;
    return fmt::format("{} holds no numbers; compare it with = or !=", column);
  }
  if (knows_value()) return std::nullopt;
  if (column == "formula") {
    return fmt::format(
        "no candidate is {}; for all that contain some elements, write those apart, as in Mo Nb",
        term.value);
  }
  return fmt::format(
      "no row has '{}' as its {}{}{:.200}", term.value, column,
      examples.empty() ? "" : "; some have: ", join({examples.begin(), examples.end()}, ", "));
}

}  // namespace hteflow::studies
