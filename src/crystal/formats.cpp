#include "hteflow/crystal/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "hteflow/base/text.hpp"
#include "hteflow/base/units.hpp"

namespace hteflow::crystal {
namespace {

std::string on_one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return line;
}

std::string three_columns(const Eigen::RowVector3d& row) {
  // Rounding first, and adding zero, keeps "-0.000" out of the file.
  const Eigen::Array3d v = (row.transpose().array() * 1e12).round() / 1e12 + 0.0;
  return fmt::format(" {:19.12f} {:19.12f} {:19.12f}", v[0], v[1], v[2]);
}

std::string nine_numbers(const Eigen::Matrix3d& matrix) {
  std::vector<std::string> numbers;
  for (const double x : matrix.reshaped<Eigen::RowMajor>()) numbers.push_back(fmt::to_string(x));
  return '"' + join(numbers, " ") + '"';
}

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char c : on_one_line(text)) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
  }
  return result + '"';
}

/// ASE reads a bare T, F or number as such even in quotes; its _JSON prefix keeps the type.
std::string info_value(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "T" : "F";
  if (value.is_number()) return dump(value);
  return in_quotes("_JSON " + dump(value));
}

std::string info_text(const std::string& text) {
  const bool plain = text.size() > 1 && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
                     !contains(text, " ") && !contains(text, ",");
  return plain ? in_quotes(text) : info_value(text);
}

}  // namespace

std::string to_poscar(const Structure& structure, std::string_view title) {
  std::string text = on_one_line(title) + "\n1.0\n";
  for (const auto row : structure.cell.rowwise()) text += three_columns(row) + '\n';
  std::string counts;
  for (auto run = structure.symbols.begin(); run != structure.symbols.end();) {
    const auto end = std::find_if(run, structure.symbols.end(),
                                  [&](const std::string& symbol) { return symbol != *run; });
    text += fmt::format(" {:>4}", *run);
    counts += fmt::format(" {:>4}", end - run);
    run = end;
  }
  text += '\n' + counts + "\nDirect\n";
  const Vectors fractional = structure.fractional();
  for (const auto row : fractional.rowwise()) text += three_columns(row) + '\n';
  return text;
}

std::string to_extxyz(const Frame& frame, const Json& info) {
  const Structure& structure = frame.structure;
  const bool has_forces = frame.forces.rows() == structure.size();
  std::string text =
      fmt::format("{}\nLattice={} Properties=species:S:1:pos:R:3{} energy={} stress={}",
                  structure.size(), nine_numbers(structure.cell), has_forces ? ":forces:R:3" : "",
                  frame.energy_eV, nine_numbers(from_voigt(frame.stress / units::kGpaPerEvA3)));
  for (const auto& [key, value] : info.items()) {
    if (value.is_null()) continue;
    text += fmt::format(
        " {}={}", key, value.is_string() ? info_text(value.get<std::string>()) : info_value(value));
  }
  text += " pbc=\"T T T\"\n";
  for (int i = 0; i < structure.size(); ++i)
    text +=
        fmt::format("{:<2}{}{}\n", structure.symbols[i], three_columns(structure.positions.row(i)),
                    has_forces ? three_columns(frame.forces.row(i)) : "");
  return text;
}

}  // namespace hteflow::crystal
