#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "hteflow/base/json.hpp"

namespace hteflow::studies {

/// What a set of rows holds, column by column.
class Census {
 public:
  struct Column {
    int rows = 0;  ///< with a value other than null, false or an empty list
    int falses = 0;
    double least = 0;  ///< of the numbers
    double most = 0;
    std::map<std::string, int> texts;  ///< the rows with each text, alone or in a list

    int count(const std::string& text) const { return texts.contains(text) ? texts.at(text) : 0; }
    /// Empty if there is none.
    std::string commonest() const;
  };

  void add(const Json& row);

  int rows() const { return rows_; }
  /// Of no rows, if none has that column.
  const Column& operator[](const std::string& column) const;
  /// The distinct sets of elements, each sorted.
  const std::set<std::vector<std::string>>& systems() const { return systems_; }
  /// For each set of flags, the rows that carry just those.
  const std::map<std::vector<std::string>, int>& flag_sets() const { return flag_sets_; }

 private:
  int rows_ = 0;
  std::unordered_map<std::string, Column> columns_;
  std::set<std::vector<std::string>> systems_;
  std::map<std::vector<std::string>, int> flag_sets_;
};

/// The rows of one stage of a campaign, as `export --all` gives them.
struct StageCensus {
  void add(const Json& row);

  Census listed;                           ///< all that were not imported
  std::map<std::string, Census> phases;    ///< by the engine of their phases
  std::map<std::string, Census> computed;  ///< the finished, by their engine, which may be empty
  std::map<std::string, Census> imported;
};

}  // namespace hteflow::studies
