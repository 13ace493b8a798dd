#include "hteflow/studies/census.hpp"

#include <algorithm>

#include "hteflow/chem/composition.hpp"

namespace hteflow::studies {
namespace {

/// Names and reasons differ from row to row, and nothing is said of them.
constexpr std::size_t kMostTexts = 200;

void count_text(const Json& value, Census::Column& column) {
  if (!value.is_string()) return;
  const auto& text = value.get_ref<const std::string&>();
  if (column.texts.size() < kMostTexts || column.texts.contains(text)) ++column.texts[text];
}

}  // namespace

std::string Census::Column::commonest() const {
  const auto found =
      std::ranges::max_element(texts, {}, [](const auto& text) { return text.second; });
  return found == texts.end() ? "" : found->first;
}

void Census::add(const Json& row) {
  ++rows_;
  for (const auto& [name, value] : row.get_ref<const Json::object_t&>()) {
    if (value.empty() || value.is_object()) continue;
    Column& column = columns_[name];
    if (value == false) {
      ++column.falses;
      continue;
    }
    if (value.is_number()) {
      const auto number = value.get<double>();
      column.least = column.rows == 0 ? number : std::min(column.least, number);
      column.most = column.rows == 0 ? number : std::max(column.most, number);
    }
    for (const Json& item : value) count_text(item, column);
    ++column.rows;
  }
  if (const auto formula = member<std::string>(row, "formula"))
    systems_.insert(chem::Composition::parse(*formula).elements());
  if (const auto flags = member<std::vector<std::string>>(row, "flags")) ++flag_sets_[*flags];
}

const Census::Column& Census::operator[](const std::string& column) const {
  static const Column kAbsent;
  const auto found = columns_.find(column);
  return found == columns_.end() ? kAbsent : found->second;
}

void StageCensus::add(const Json& row) {
  const bool is_import = member<std::string>(row, "reason") == "imported";
  if (!is_import) listed.add(row);
  if (const auto engine = member<std::string>(row, "calphad_engine")) phases[*engine].add(row);
  if (row.at("state") != "finished") return;
  (is_import ? imported : computed)[member<std::string>(row, "engine").value_or("")].add(row);
}

}  // namespace hteflow::studies
