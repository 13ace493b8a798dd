#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "hteflow/campaign/reader.hpp"

namespace hteflow::report {

/// Which rows to write. By default they are the finished ones, each from its alloy's last stage.
struct RowChoice {
  bool all = false;  ///< those of every state and stage
  std::string engine;
  std::vector<std::string> where;  ///< one that asks for unfinished rows implies `all`
  std::string sort;
  bool ascending = false;
  int top = -1;  ///< negative for no limit
};

/// As "csv", "jsonl" or "extxyz". Throws InputError for a choice that names something that no row
/// has. Gives a note for people if the conditions leave no row.
std::string write_dataset(const campaign::Reader& campaign, const std::string& format,
                          const RowChoice& choice,
                          const std::function<void(std::string_view)>& write);

}  // namespace hteflow::report
