#pragma once

#include <map>

#include "hteflow/base/json.hpp"

namespace hteflow::report {

/// Notes where the numbers in a campaign's rows came from.
class Sources {
 public:
  void add(const Json& row);

  /// `engines` and `calphad`: lists, largest first, of {`engine`, `imported`, `rows`, `settings`
  /// (the commonest), `other_settings` (rows with others)}. `flagged` and `melted` count finished
  /// rows. `cells`, if any were simulated here: `fewest_atoms`, `most_atoms`, `strain`, `relaxed`,
  /// and `one_sided` if there are such rows.
  Json summary() const;

 private:
  /// Rows by engine and whether they were imported, and then by settings.
  using Counts = std::map<std::pair<std::string, bool>, std::map<std::string, int>>;
  static Json listed(const Counts& counts);

  Counts engines_;
  Counts calphad_;
  int flagged_ = 0;
  int melted_ = 0;
  Json cells_ = Json::object();
};

}  // namespace hteflow::report
