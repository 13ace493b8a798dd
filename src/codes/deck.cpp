#include "hteflow/codes/deck.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"

namespace hteflow::codes {
namespace {

constexpr int kDeckFormat = 1;
constexpr std::array<std::string_view, 5> kRunKindNames = {"point", "ions", "cell", "tensor",
                                                           "dynamics"};

void require_format(const Json& json) {
  if (json.value("format", 0) != kDeckFormat)
    throw Error("a stored DFT run is not of format {}", kDeckFormat);
}

std::optional<double> fortran_number(std::string_view value) {
  std::string text = to_lower(value);
  std::ranges::replace(text, 'd', 'e');
  return parse_number(text);
}

}  // namespace

std::string_view name(RunKind kind) { return kRunKindNames.at(static_cast<std::size_t>(kind)); }

std::string normal_value(std::string_view value) {
  value = trim(value);
  const std::string lower = to_lower(value);
  const auto one_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, lower) > 0;
  };
  if (one_of({"t", "true", ".t.", ".true.", "yes"})) return ".TRUE.";
  if (one_of({"f", "false", ".f.", ".false.", "no"})) return ".FALSE.";
  if (const auto number = fortran_number(value)) return fmt::format("{:.12g}", *number);
  return std::string(value);
}

Tags parse_tags(std::string_view text, const std::string& source) {
  Tags tags;
  Location where{source};
  for (const std::string_view line : split_lines(text)) {
    ++where.line;
    for (const std::string_view item : split(line.substr(0, line.find_first_of("#!")), ';')) {
      if (trim(item).empty()) continue;
      const auto sides = split(item, '=');
      if (sides.size() != 2 || split_words(sides[0]).size() != 1 || trim(sides[1]).empty())
        throw InputError(where, "expected NAME = VALUE, found '{}'", trim(item));
      if (!tags.emplace(trim(sides[0]), normal_value(sides[1])).second)
        throw InputError(where, "{} is set twice", trim(sides[0]));
    }
  }
  return tags;
}

double tag_number(const Tags& tags, const std::string& tag, double fallback) {
  const auto found = tags.find(tag);
  return found == tags.end() ? fallback : fortran_number(found->second).value_or(fallback);
}

std::string Mesh::str() const {
  return fmt::format("{}x{}x{}{}", points[0], points[1], points[2], shifted ? " shifted" : "");
}

Mesh mesh_for(const crystal::Structure& structure, double density) {
  const Eigen::Array3d lengths = structure.cell.inverse().colwise().norm();
  const double per_length = std::cbrt(density / structure.size() / lengths.prod());
  Mesh mesh;
  // The offset keeps axes of equal length from being rounded apart.
  for (int i = 0; i < 3; ++i)
    mesh.points[i] = std::max(1, static_cast<int>(std::lround(lengths[i] * per_length + 1e-4)));
  return mesh;
}

void to_json(Json& json, const Deck& deck) {
  const Layout& layout = deck.layout;
  json = {{"format", kDeckFormat},
          {"job", name(deck.kind)},
          {"structure", deck.structure},
          {"velocities", crystal::rows_to_json(deck.velocities)},
          {"tags", deck.tags},
          {"mesh", deck.mesh.points},
          {"shifted", deck.mesh.shifted},
          {"wider_band_groups", layout.wider_band_groups},
          {"fewer_pools", layout.fewer_pools},

          {"no_band_groups", layout.no_band_groups},
          {"sources", deck.sources},
          {"history", deck.history},
          {"amendable", deck.amendable}};
  // The digest of this names the run, so a deck without spin has no such field.
  if (!deck.moments.empty()) json["moments"] = deck.moments;
}

void from_json(const Json& json, Deck& deck) {
  require_format(json);
  deck.kind = static_cast<RunKind>(
      std::ranges::find(kRunKindNames, json.at("job").get<std::string>()) - kRunKindNames.begin());
  json.at("structure").get_to(deck.structure);
  deck.velocities = crystal::rows_from_json(json.at("velocities"), 3);
  json.at("tags").get_to(deck.tags);
  json.at("mesh").get_to(deck.mesh.points);
  json.at("shifted").get_to(deck.mesh.shifted);
  json.at("wider_band_groups").get_to(deck.layout.wider_band_groups);
  json.at("fewer_pools").get_to(deck.layout.fewer_pools);

  json.at("no_band_groups").get_to(deck.layout.no_band_groups);
  json.at("sources").get_to(deck.sources);
  json.at("history").get_to(deck.history);
  json.at("amendable").get_to(deck.amendable);
  deck.moments = json.value("moments", Moments());
}

void to_json(Json& json, const Checkpoint& checkpoint) {
  json = {{"format", kDeckFormat},
          {"structure", checkpoint.structure},
          {"velocities", crystal::rows_to_json(checkpoint.velocities)},
          {"steps", checkpoint.steps}};
}

void from_json(const Json& json, Checkpoint& checkpoint) {
  require_format(json);
  json.at("structure").get_to(checkpoint.structure);
  checkpoint.velocities = crystal::rows_from_json(json.at("velocities"), 3);
  json.at("steps").get_to(checkpoint.steps);
}

void to_json(Json& json, const Diagnosis& diagnosis) {
  json = {{"format", kDeckFormat},
          {"symptoms", diagnosis.symptoms},
          {"detail", diagnosis.detail},
          {"version", diagnosis.version},
          {"evaluations", diagnosis.evaluations},
          {"frame", or_null(diagnosis.frame)},
          {"C_GPa", diagnosis.tensor ? crystal::rows_to_json(*diagnosis.tensor) : Json()},
          {"basis_volume_A3", diagnosis.basis_volume_A3},
          {"checkpoint", or_null(diagnosis.checkpoint)},
          {"facts", diagnosis.facts}};
  if (!diagnosis.moments.empty()) json["moments"] = diagnosis.moments;
}

void from_json(const Json& json, Diagnosis& diagnosis) {
  require_format(json);
  json.at("symptoms").get_to(diagnosis.symptoms);
  json.at("detail").get_to(diagnosis.detail);
  json.at("version").get_to(diagnosis.version);
  json.at("evaluations").get_to(diagnosis.evaluations);
  diagnosis.frame = member<crystal::Frame>(json, "frame");
  if (!json.at("C_GPa").is_null()) diagnosis.tensor = crystal::rows_from_json(json.at("C_GPa"), 6);
  json.at("basis_volume_A3").get_to(diagnosis.basis_volume_A3);
  diagnosis.checkpoint = member<Checkpoint>(json, "checkpoint");
  json.at("facts").get_to(diagnosis.facts);
  diagnosis.moments = json.value("moments", Moments());
}

}  // namespace hteflow::codes
