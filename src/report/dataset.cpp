#include "hteflow/report/dataset.hpp"

#include <algorithm>
#include <unordered_map>

#include "hteflow/base/table.hpp"

namespace hteflow::report {
namespace {

bool fits_a_cell(const Json& value) {
  return !value.is_object() && std::ranges::none_of(value, &Json::is_structured);
}

void write_csv(const campaign::Reader& campaign, bool all,
               const std::function<void(std::string_view)>& write) {
  // Rows differ in their fields, and the header comes first, so they are read twice.
  const std::vector<Json> closing = {"name", "state", "stage", "reason"};
  std::vector<Json> header;
  std::unordered_map<std::string, std::size_t> place;
  const auto add_column = [&](const std::string& name) {
    if (place.try_emplace(name, header.size()).second) header.emplace_back(name);
  };
  add_column("formula");
  campaign.each_row(all, [&](Json&& row) {
    for (const Json& name : closing) row.erase(name.get<std::string>());
    for (const auto& field : row.items()) {
      if (fits_a_cell(field.value())) add_column(field.key());
    }
  });
  for (const Json& name : closing) add_column(name);
  write(csv_line(header));
  campaign.each_row(all, [&](Json&& row) {
    std::vector<Json> cells(header.size());
    for (const auto& field : row.items()) {
      if (fits_a_cell(field.value())) cells[place.at(field.key())] = std::move(field.value());
    }
    write(csv_line(cells));
  });
}

}  // namespace

void write_dataset(const campaign::Reader& campaign, const std::string& format, bool all,
                   const std::function<void(std::string_view)>& write) {
  campaign.at_one_instant([&] {
    if (format == "csv") write_csv(campaign, all, write);
    if (format == "jsonl") campaign.each_row(all, [&](Json&& row) { write(dump(row) + '\n'); });
    if (format == "extxyz") campaign.each_frames(write);
  });
}

}  // namespace hteflow::report
