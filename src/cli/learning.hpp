#pragma once

#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/learn/model.hpp"
#include "hteflow/learn/rows.hpp"
#include "hteflow/learn/train.hpp"

/// What the learning commands share.
namespace hteflow::cli {

/// The names of repeated options, each of which may be a list with commas. A comma within brackets
/// is part of a name.
std::vector<std::string> name_list(const std::vector<std::string>& words);

/// A campaign folder or a table, and the choice among its rows.
struct RowSource {
  std::string path;
  std::string formula_column;
  std::vector<std::string> conditions;

  void declare(Arguments& arguments);
  /// `rejected` adds a campaign's candidates that did not finish.
  std::vector<Json> load(learn::Wanted wanted, bool rejected = false) const;
};

void declare_filter(Arguments& arguments, learn::RowFilter& filter);

/// A model file, or the model of a campaign folder.
learn::Model load_model(const fs::path& path);

/// Throws InputError before long work if `output` has no folder to go into, or is `input`.
void check_output(const std::string& output, const std::string& input);

/// For the `progress` of the learning calls.
std::function<void(std::size_t, std::size_t)> show_progress(const char* what);

/// The decimals that show three digits of the largest value of `field`.
int decimals_for(const std::vector<Json>& records, const std::string& field);

}  // namespace hteflow::cli
