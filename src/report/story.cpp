// What `hteflow show` prints.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>

#include "hteflow/base/text.hpp"
#include "hteflow/report/dashboard.hpp"
#include "hteflow/report/text_table.hpp"

namespace hteflow::report {
namespace {

constexpr std::size_t kLogLines = 12;

/// A run that a program's error ended is done as a task, and its folder has a note of that error.
std::string outcome_of(const Json& attempt) {
  const std::string outcome = attempt["outcome"];
  const auto folder = member<std::string>(attempt, "folder");
  return outcome == "done" && folder && fs::exists(fs::path(*folder) / "repair.txt")
             ? "met an error"
             : outcome;
}

std::string results_of(const Json& row) {
  std::string text;
  for (const auto& field : row.items()) {
    const Json& value = field.value();
    const bool is_table = value.is_array() && !value.empty() && value.front().is_array();
    if (value.is_null() || value.is_object() || (value.is_array() && value.empty())) continue;
    std::string name = fmt::format("  {:<26}", field.key());
    if (!is_table) {
      text += wrapped(name, value.is_number_float() ? fmt::format("{:.5g}", value.get<double>())
                                                    : cell_text(value, 3));
      continue;
    }
    for (const Json& line : value) {
      text += name;
      for (const Json& item : line) text += fmt::format("{:>8}", cell_text(item, 1));
      text += '\n';
      name.assign(name.size(), ' ');
    }
  }
  return text;
}

/// The job's log if it has one, and the program's standard output and error, whatever their names.
std::vector<fs::path> logs_of(const Json& attempt) {
  std::vector<fs::path> logs;
  if (const auto folder = member<std::string>(attempt, "folder")) {
    for (const auto& entry : fs::directory_iterator(*folder)) {
      const std::string name = entry.path().filename().string();
      if (contains(name, ".out") || contains(name, ".err") || name.starts_with("std"))
        logs.push_back(entry);
    }
    std::ranges::sort(logs, std::less<>());
  }
  if (const auto log = member<std::string>(attempt, "log")) logs.emplace_back(*log);
  return logs;
}

std::string log_ends(const Json& attempt) {
  std::string text;
  for (const fs::path& log : logs_of(attempt)) {
    const std::string tail = read_tail(log, kLogLines);
    if (trim(tail).empty()) continue;
    text += printable("End of " + log.string()).insert(0, "\n") + '\n';
    for (const auto line : split_lines(tail)) text += "  | " + printable(line) + '\n';
  }
  return text;
}

}  // namespace

std::string story_text(const Json& story) {
  const std::string reason = story["reason"];
  std::string text =
      wrapped(story["name"].get<std::string>() + ": ",
              fmt::format("{} at {}{}{}", story["state"].get<std::string>(),
                          story["stage"].get<std::string>(), reason.empty() ? "" : ": ", reason));
  text += "\nResults\n" + results_of(story["row"]) + "\nHistory\n";
  for (const Json& step : story["history"]) {
    const auto at = static_cast<std::time_t>(step["at"].get<double>());
    std::tm local{};
    ::localtime_r(&at, &local);
    text += wrapped(fmt::format("  {:%Y-%m-%d %H:%M:%S}  ", local), step["event"]);
  }
  if (!story["tasks"].empty()) text += "\nTasks\n";
  const Json* failing = nullptr;
  for (const Json& task : story["tasks"]) {
    const std::string label = task["label"];
    if (task["attempts"].empty())
      text += fmt::format("  {:<26}{}\n", label, task["state"].get<std::string>());
    for (const Json& attempt : task["attempts"]) {
      const double seconds = attempt["seconds"];
      const auto job = member<std::string>(attempt, "job").value_or("");
      text += fmt::format("  {:<26}{}{}{}\n", label, outcome_of(attempt),
                          seconds >= 1 ? " after " + format_duration(seconds) : "",
                          job.empty() ? "" : ", job " + job);
      if (const auto folder = member<std::string>(attempt, "folder"))
        text += "    " + printable(*folder) + '\n';
      if (task["culprit"] == true) failing = &attempt;
    }
  }
  if (failing) text += log_ends(*failing);
  return text;
}

}  // namespace hteflow::report
