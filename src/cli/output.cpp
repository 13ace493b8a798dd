#include "hteflow/cli/output.hpp"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::cli {
namespace {

double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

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
  const std::scoped_lock lock(mutex_);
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
