#include "hteflow/report/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "hteflow/base/text.hpp"

namespace hteflow::report {

std::string cell_text(const Json& value, int decimals) {
  if (value.is_null()) return "-";
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_number_float()) return fmt::format("{:.{}f}", value.get<double>(), decimals);
  if (!value.is_array()) return dump(value);
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(cell_text(item, decimals));
  return join(items, ",");
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
  return result;
}

std::string wrapped(const std::string& label, const std::string& text) {
  constexpr std::size_t kWidth = 80;
  const std::string words = printable(text);
  std::string lines;
  std::string line = label;
  for (const std::string_view word : split_words(words)) {
    if (line.size() > label.size() && line.size() + 1 + word.size() > kWidth) {
      lines += std::exchange(line, std::string(label.size(), ' ')) + '\n';
    }
    line.append(line.size() > label.size() ? " " : "").append(word);
  }
  return lines + line + '\n';
}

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

}  // namespace hteflow::report
