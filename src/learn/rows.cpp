#include "hteflow/learn/rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "hteflow/base/text.hpp"

namespace hteflow::learn {
namespace {

using Cells = std::vector<Json>;

Cells numeric_cells(const Table& table, std::size_t column) {
  Cells cells;
  for (std::size_t row = 0; row < table.rows(); ++row)
    cells.push_back(or_null(table.number(row, column)));
  return cells;
}

Cells text_cells(const Table& table, std::size_t column) {
  Cells cells(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!table.text(row, column).empty()) cells[row] = table.text(row, column);
  }
  return cells;
}

Cells typed_cells(const Table& table, std::size_t column) {
  try {
    return numeric_cells(table, column);
  } catch (const InputError&) {
    Cells cells = text_cells(table, column);
    for (Json& cell : cells) {
      const std::string word = cell.is_null() ? "" : to_lower(cell.get<std::string>());
      if (word == "true" || word == "false") cell = word == "true";
    }
    return cells;
  }
}

std::vector<Json> json_rows(std::string_view text, const std::string& source) {
  std::vector<Json> rows;
  std::size_t line_number = 0;
  for (const std::string_view line : split_lines(text)) {
    const Location where{source, ++line_number};
    if (trim(line).empty()) continue;
    const auto shallow = [&](int depth, Json::parse_event_t, const Json&) {
      if (depth > 32) throw InputError(where, "the JSON is nested too deeply");
      return true;
    };
    Json& row = rows.emplace_back(Json::parse(line, shallow, false));
    if (!row.is_object()) throw InputError(where, "the line is not one JSON object");
    row["location"] = where.str();
  }
  return rows;
}

}  // namespace

std::vector<Json> table_rows(const Table& table, const Wanted& wanted) {
  std::vector<Json> rows(table.rows(), Json::object());
  const auto add = [&](const std::string& field, Cells cells) {
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i][field] = std::move(cells[i]);
  };
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    if (!table.columns()[column].empty()) add(table.columns()[column], typed_cells(table, column));
  }
  for (const char* field : {"prototype", "engine", "flags", "predicted"}) {
    if (const auto column = table.find(field)) add(field, typed_cells(table, *column));
  }
  for (const std::string& name : wanted.others) add(name, typed_cells(table, table.column(name)));
  for (const std::string& name : wanted.numbers) {
    const std::size_t column = table.column(name);
    add(name, numeric_cells(table, column));
    if (name != table.columns()[column])
      add("heading of " + name, Cells(rows.size(), table.columns()[column]));
  }
  if (const auto column = wanted.formula_column.empty() ? table.find(kFormulaColumns)
                                                        : table.column(wanted.formula_column)) {
    add("formula", text_cells(table, *column));
  }
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i]["location"] = table.location(i).str();
  return rows;
}

std::vector<Json> read_rows(const fs::path& path, const Wanted& wanted) {
  const std::string text = read_file(path, std::size_t{256} << 20);
  if (text.starts_with('{') || text.starts_with("\ufeff{")) {
    std::vector<Json> rows = json_rows(text, path.string());
    resolve_fields(rows, wanted);
    return rows;
  }
  std::vector<std::string> required = wanted.numbers;
  std::ranges::copy(wanted.others, std::back_inserter(required));
  if (!wanted.formula_column.empty()) {
    required.push_back(wanted.formula_column);
  } else if (wanted.needs_formula) {
    required.emplace_back(kFormulaColumns);
  }
  return table_rows(Table(text, path.string(), required), wanted);
}

void resolve_fields(std::vector<Json>& rows, const Wanted& wanted) {
  std::set<std::string> known;
  for (const Json& row : rows) {
    for (const auto& item : row.items()) known.insert(item.key());
  }
  const auto alias = [&](const std::string& name, const std::string& given) {
    const std::string field = field_for(given, {known.begin(), known.end()});
    if (field == name) return;
    for (Json& row : rows) {
      row[name] = row.value(field, Json());
      row["heading of " + name] = field;
      if (row.contains("rom_" + field)) row["rom_" + name] = Json(row["rom_" + field]);
    }
  };
  for (const std::string& name : wanted.numbers) alias(name, name);
  for (const std::string& name : wanted.others) alias(name, name);
  if (!wanted.formula_column.empty()) alias("formula", wanted.formula_column);
}

std::string field_for(const std::string& name, const std::vector<std::string>& fields) {
  if (std::ranges::find(fields, name) != fields.end()) return name;
  std::vector<std::string> found;
  for (const char* unit : {"", "_gpa", " (gpa)", "_k", "_g_cm3", "_a3_per_atom", "_ev_per_atom"}) {
    std::ranges::copy_if(fields, std::back_inserter(found), [&](const std::string& field) {
      return to_lower(field) == to_lower(name) + unit;
    });
  }
  if (found.size() != 1)
    throw InputError("there is no field '{}'{}", name, did_you_mean(name, fields));
  return found[0];
}

std::string source_name(const Json& row, const std::string& field) {
  return row.value("heading of " + field, field);
}

std::optional<int> cubic_constant(const std::string& name) {
  std::string key = to_lower(name);
  std::erase_if(key, [](char c) { return contains(" _()[]/", {&c, 1}); });
  if (key.ends_with("gpa")) key.resize(key.size() - 3);
  constexpr std::array<std::string_view, 3> kNames{"c11", "c12", "c44"};
  const auto* const found = std::ranges::find(kNames, key);
  return found == kNames.end() ? std::nullopt : std::optional<int>(found - kNames.begin());
}

std::optional<double> number_in(const Json& row, const std::string& field) {
  const auto found = row.find(field);
  if (found == row.end() || !found->is_number() || !std::isfinite(found->get<double>()))
    return std::nullopt;
  return found->get<double>();
}

std::string text_in(const Json& row, const std::string& field) {
  const auto found = row.find(field);
  if (found == row.end() || found->is_null()) return "";
  if (found->is_number()) return fmt::format("{}", found->get<double>());
  return found->is_string() ? found->get<std::string>() : dump(*found);
}

bool is_true(const Json& row, const std::string& field) {
  const std::string word = to_lower(text_in(row, field));
  return word == "true" || word == "1" || word == "yes";
}

bool may_be_bcc(const Json& row) {
  const std::string lattice = to_lower(text_in(row, "lattice"));
  return lattice.empty() || lattice == "bcc";
}

bool comes_from_calphad(const std::string& field) {
  constexpr std::array<std::string_view, 6> kFromCalphad{
      "tm", "tm_k", "solidus_k", "liquidus_k", "lowest_single_bcc_k", "lowest_single_k"};
  return std::ranges::find(kFromCalphad, to_lower(field)) != kFromCalphad.end();
}

std::optional<std::string> doubt_about(const Json& row, const std::string& field) {
  const auto found = row.find("flags");
  if (found == row.end()) return std::nullopt;
  std::string flags = found->is_string() ? found->get<std::string>() : "";
  if (found->is_array()) {
    for (const Json& flag : *found)
      flags += (flag.is_string() ? flag.get<std::string>() : dump(flag)) + ";";
  }
  for (const std::string_view part : split(flags, ';')) {
    std::string flag = to_lower(trim(part));
    if (!flag.empty() && flag != "[]" &&
        flag.starts_with("unassessed") == comes_from_calphad(field))
      return flag;
  }
  return std::nullopt;
}

Condition::Condition(std::string_view text) {
  const std::size_t start = text.find_first_of("<>=!");
  const std::size_t end = text.find_first_not_of("<>=!", start);
  if (end != std::string_view::npos) {
    field_ = trim(text.substr(0, start));
    relation_ = text.substr(start, end - start);
    value_ = trim(text.substr(end));
  }
  limit_ = parse_number(value_);
  if (relation_ == "==") relation_ = "=";
  constexpr std::array<std::string_view, 6> kRelations{"=", "!=", "<", "<=", ">", ">="};
  if (field_.empty() || std::ranges::find(kRelations, relation_) == kRelations.end() ||
      (orders() && !limit_)) {
    throw InputError("cannot read the condition '{}'; write NAME=TEXT, NAME<=NUMBER and so on",
                     text);
  }
}

bool Condition::holds_for(double value) const {
  if (value == *limit_) return relation_.ends_with('=') && relation_ != "!=";
  return !std::isnan(value) &&
         (relation_ == "!=" || relation_.starts_with(value < *limit_ ? '<' : '>'));
}

bool Condition::holds(const Json& row) const {
  if (const auto value = number_in(row, field_); value && limit_) return holds_for(*value);
  const std::string text = to_lower(text_in(row, field_));
  return !orders() && !text.empty() && (text == to_lower(value_)) == (relation_ == "=");
}

}  // namespace hteflow::learn
