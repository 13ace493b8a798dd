#include <algorithm>
#include <map>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/chem/composition.hpp"
#include "hteflow/crystal/formats.hpp"

namespace hteflow::crystal {
namespace {

/// Takes one key or value off a comment line. Quotation marks and brackets hold it together; they
/// and commas become blanks.
std::string take_item(std::string_view& line) {
  std::string item;
  char quote = 0;
  int depth = 0;
  for (line = trim(line); !line.empty(); line.remove_prefix(1)) {
    const char c = line.front();
    if (quote == 0 && depth <= 0 && contains(" \t=", {&c, 1})) break;
    if (c == '\\' && line.size() > 1) line.remove_prefix(1);
    if (c == '"') quote ^= c;
    if (quote == 0) depth += int{c == '[' || c == '{'} - int{c == ']' || c == '}'};
    item += contains("\"[]{},", {&c, 1}) ? ' ' : c;
  }
  line = trim(line);
  return std::string(trim(item));
}

/// By key, in lower case.
std::map<std::string, std::string> comment_values(std::string_view line) {
  std::map<std::string, std::string> values;
  while (!line.empty()) {
    const std::string key = to_lower(take_item(line));
    if (!line.starts_with('=')) continue;
    line.remove_prefix(1);
    values[key] = take_item(line);
  }
  return values;
}

class ExtxyzReader {
 public:
  ExtxyzReader(std::string_view text, const std::string& source)
      : lines_(split_lines(text)), source_(source) {}

  std::vector<Structure> frames() {
    std::vector<Structure> found;
    while (read_ < lines_.size())
      if (const std::string_view line = trim(lines_[read_++]); !line.empty())
        found.push_back(frame(line));
    if (found.empty()) throw InputError(Location{source_}, "the file is empty");
    return found;
  }

 private:
  /// Where a line of an atom has its element and its position.
  struct Layout {
    std::optional<std::size_t> species;
    std::optional<std::size_t> position;
    std::size_t words = 0;
  };

  Location here() const { return {source_, read_}; }

  double number(std::string_view word) const {
    const auto value = parse_number(word);
    if (!value) throw InputError(here(), "expected a number, found '{}'", word.substr(0, 40));
    return *value;
  }

  Eigen::Matrix3d cell(const std::string& lattice, const std::string& periodic) const {
    const auto words = split_words(lattice);
    if (words.size() != 9)
      throw InputError(here(), "expected the cell's vectors, as in Lattice=\"3 0 0 0 3 0 0 0 3\"");
    if (periodic.find_first_of("Ff0") != std::string::npos)
      throw InputError(here(), "pbc says that the cell is not periodic along all three vectors");
    Eigen::Matrix3d vectors;
    for (int n = 0; n < 9; ++n) vectors(n / 3, n % 3) = number(words[n]);
    return vectors;
  }

  Layout layout(const std::string& properties) const {
    Layout found;
    const auto parts = split(properties, ':');
    for (std::size_t n = 0; n + 2 < parts.size(); n += 3) {
      const auto width = parse_integer(parts[n + 2]).value_or(0);
      if (width < 1 || width > 10'000) throw InputError(here(), "Properties is malformed");
      if (to_lower(parts[n]) == "species") found.species = found.words;
      if (to_lower(parts[n]) == "pos" && width == 3) found.position = found.words;
      found.words += width;
    }
    if (!found.species || !found.position)
      throw InputError(here(), "Properties must name species:S:1 and pos:R:3");
    return found;
  }

  Structure frame(std::string_view count) {
    const auto atoms = parse_integer(count).value_or(0);
    if (atoms < 1)
      throw InputError(here(), "expected a number of atoms, found '{}'", count.substr(0, 40));
    if (static_cast<std::size_t>(atoms) >= lines_.size() - read_)
      throw InputError(here(), "the file ends before the {} atoms of this frame", atoms);
    auto values = comment_values(lines_[read_++]);
    values.try_emplace("properties", "species:S:1:pos:R:3");
    Structure structure{cell(values["lattice"], values["pbc"]), {}, Vectors(atoms, 3)};
    const Layout columns = layout(values["properties"]);
    for (int i = 0; i < atoms; ++i) {
      const auto words = split_words(lines_[read_++]);
      if (words.size() != columns.words)
        throw InputError(here(), "expected {} columns, found {}", columns.words, words.size());
      try {
        structure.symbols.push_back(chem::element_symbol(std::string(words[*columns.species])));
      } catch (const InputError& error) {
        throw InputError(here(), "{}", error.what());
      }
      for (int k = 0; k < 3; ++k) structure.positions(i, k) = number(words[*columns.position + k]);
    }
    return structure;
  }

  std::vector<std::string_view> lines_;
  const std::string& source_;
  std::size_t read_ = 0;  ///< lines
};

}  // namespace

std::vector<Structure> parse_extxyz(std::string_view text, const std::string& source) {
  return ExtxyzReader(text, source).frames();
}

}  // namespace hteflow::crystal
