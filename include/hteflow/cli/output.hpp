#pragma once

#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "hteflow/report/text_table.hpp"

namespace hteflow::cli {

using report::Column;
using report::format_table;

/// Results go to standard output, as JSON lines under --json; messages go to standard error.
class Output {
 public:
  explicit Output(bool json) : json_(json) {}

  bool json() const { return json_; }
  /// Whole records as JSON lines, or the given columns as an aligned table.
  void records(const std::vector<Json>& records, const std::vector<Column>& columns) const;
  /// One JSON line, or `text` as it is.
  void record(const Json& record, std::string_view text) const;

  /// Writes to standard output; a failed write is an Error.
  static void print(std::string_view text);
  /// One line on standard error.
  static void note(std::string_view message);

 private:
  bool json_;
};

/// A line on standard error that shows how long work is going: redrawn in place on a terminal,
/// printed every ten seconds otherwise, and never for work that ends within a second. `tick` and
/// `show` are safe from any thread.
class Progress {
 public:
  explicit Progress(std::size_t total = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Counts one of `total` items as done and shows the time left.
  void tick();
  /// Whether `show` would draw now.
  bool due() const;
  void show(std::string_view line);

 private:
  std::recursive_mutex mutex_;
  std::size_t total_;
  std::size_t done_ = 0;
  double start_;
  double next_draw_;
  bool terminal_;
  bool drawn_ = false;
  std::string last_;
};

}  // namespace hteflow::cli
