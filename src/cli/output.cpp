#include "hteflow/cli/output.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::cli {
namespace {

std::string cell_text(const Json& value, int decimals) {
  if (value.is_null()) return "-";
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return fmt::format("{:.{}f}", value.get<double>(), decimals);
  if (!value.is_array()) return dump(value);
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(cell_text(item, decimals));
  return join(items, ",");
}

double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

std::string format_table(const std::vector<Json>& records, const std::vector<Column>& columns) {
  std::vector<std::string> lines(records.size() + 1);
  for (const Column& column : columns) {
    std::vector<std::string> cells = {column.field};
    bool numeric = false;
    for (const Json& record : records) {
      const Json value = record.value(column.field, Json());
      numeric = numeric || value.is_number();
      cells.push_back(cell_text(value, column.decimals));
    }
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      lines[i] += numeric ? fmt::format("{:>{}}  ", cells[i], width)
                          : fmt::format("{:<{}}  ", cells[i], width);
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return join(lines, "\n") + '\n';
}

void Output::records(const std::vector<Json>& records, const std::vector<Column>& columns) const {
  if (!json_) return print(format_table(records, columns));
  std::string lines;
  for (const Json& record : records) lines += dump(record) + '\n';
  print(lines);
}

void Output::record(const Json& record, std::string_view text) const {
  print(json_ ? dump(record) + '\n' : std::string(text));
}

void Output::print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: {}", std::generic_category().message(errno));
  }
}

void Output::note(std::string_view message) {
  std::fputs(fmt::format("{}\n", message).c_str(), stderr);
}

Progress::Progress(std::size_t total)
    : total_(total),
      start_(monotonic_seconds()),
      next_draw_(start_ + 1),
      terminal_(::isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (drawn_ && terminal_) std::fputs("\r\033[K", stderr);
}

void Progress::tick() {
  const std::scoped_lock lock(mutex_);
  ++done_;
  if (!due()) return;
  const double left = (monotonic_seconds() - start_) * static_cast<double>(total_ - done_) /
                      static_cast<double>(done_);
  show(fmt::format("{} of {} done, about {} left", done_, total_, format_duration(left)));
}

bool Progress::due() const { return monotonic_seconds() >= next_draw_; }

void Progress::show(std::string_view line) {
  if (!due()) return;
  next_draw_ = monotonic_seconds() + (terminal_ ? 0.2 : 10);
  if (terminal_) {
    std::fputs(fmt::format("\r{:.79}\033[K", line).c_str(), stderr);
  } else if (line != last_) {
    Output::note(line);
  }
  last_ = line;
  drawn_ = true;
}

}  // namespace hteflow::cli
