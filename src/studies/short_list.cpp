#include "hteflow/studies/short_list.hpp"

#include <limits>

#include "hteflow/base/schema.hpp"

namespace hteflow::studies {

double rank_by(const Json& row, const std::string& column, bool ascending) {
  const std::optional<double> value = learn::number_in(row, column);
  if (!value || schema::doubt_about(row, column)) return std::numeric_limits<double>::lowest();
  return ascending ? -*value : *value;
}

ShortList::ShortList(const std::vector<std::string>& where, const std::string& sort, bool ascending)
    : filter_(where), sort_(sort.empty() ? "" : column_named(sort)), ascending_(ascending) {
  // A row gets these only as it leaves the campaign.
  const std::set<std::string> standing = {"name", "state", "stage", "reason"};
  for (const Term& term : filter_.terms()) {
    if (term.kind == Term::Kind::tag ||
        (!term.columns.empty() && standing.contains(term.columns.front()))) {
      throw InputError(
          "only finished rows of the first stage go on, so '{}' cannot choose among them",
          term.value);
    }
  }
}

std::optional<double> ShortList::rank(const Json& row) const {
  if (!filter_.keeps(row)) return std::nullopt;
  return rank_by(row, sort_, ascending_);
}

std::vector<std::string> ShortList::columns() const {
  std::vector<std::string> names;
  if (!sort_.empty()) names.push_back(sort_);
  for (const Term& term : filter_.terms())
    if (!term.columns.empty()) names.push_back(term.columns.front());
  return names;
}

}  // namespace hteflow::studies
