#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hteflow::codes::thermocalc {

/// What SHOW_VALUE printed after one equilibrium.
struct Record {
  struct Value {
    std::string name;  ///< as in NP(BCC_B2#1)
    double number = 0;
  };

  std::vector<Value> values;
  /// An error since the previous record. The values are then that record's, not new ones.
  std::string error;
  std::string inner_error;  ///< an error between its own values

  std::optional<double> find(std::string_view name) const;
};

/// The captured standard output of Console Mode, or a file written by OUTPUT_FILE_FOR_SHOW.
struct Transcript {
  std::vector<Record> records;

  std::string database;
  std::string setup_error;  ///< from before any equilibrium, as for an unknown database
  /// From the closing line, which says that EXIT was reached and nothing more.
  std::optional<double> cpu_seconds;
};

/// A record starts wherever the first name of the one before comes again. A last line without its
/// line end is dropped, as its number may have lost digits.
Transcript read_transcript(std::string_view text);

}  // namespace hteflow::codes::thermocalc
