#include "hteflow/calphad/section.hpp"

#include <algorithm>
#include <cmath>

#include "hteflow/base/error.hpp"
#include "hteflow/calphad/transitions.hpp"
#include "section_rows.hpp"

namespace hteflow::calphad {
namespace {

constexpr double kSectionBottomK = 300;
constexpr double kInvariantResolutionK = 0.02;
constexpr double kTriangleResolution = 2e-5;
constexpr std::size_t kMaxSectionEquilibria = 2'000'000;
constexpr double kTieLineSpacing = 0.035;

/// The alloy with these shares of its atoms from each of `corners`, to six digits.
chem::Composition blend_of(const std::vector<chem::Composition>& corners,
                           const std::vector<double>& shares) {
  std::vector<chem::Composition::Part> parts;
  for (std::size_t c = 0; c < corners.size(); ++c) {
    for (const std::string& element : corners[c].elements()) {
      const double amount = std::ceil(1e6 * shares[c] * corners[c].fraction(element));
      parts.push_back({element, std::llround(amount)});
    }
  }
  return chem::Composition(std::move(parts));
}

chem::Composition centre_of(const std::vector<chem::Composition>& corners) {
  return blend_of(corners, std::vector<double>(corners.size(), 1));
}

/// Without fields or temperatures.
Section section_between(const Database& database, std::vector<chem::Composition> corners) {
  Section section{std::move(corners)};
  section.elements = centre_of(section.corners).elements();
  if (section.elements.size() > kMaxElements) {
    throw InputError("the corners have {} elements; a diagram may have at most {}",
                     section.elements.size(), kMaxElements);
  }
  database.require(section.elements);
  section.database = database.source();
  section.unassessed_pairs = database.unassessed_pairs(section.elements);
  section.estimated_pairs = database.estimated_pairs(section.elements);
  return section;
}

/// Up to a round temperature that leaves room for the liquid's label.
Window up_to_liquid(const Database& database, const std::vector<chem::Composition>& ends) {
  constexpr int kIntervals = 8;
  double top_K = kSectionBottomK;
  for (int i = 0; i <= kIntervals; ++i) {
    const double x = 1.0 * i / kIntervals;
    const auto found = find_transitions(database, blend_of(ends, {1 - x, x}));
    top_K = std::max(top_K, found.liquidus_K.value_or(0));
  }
  if (top_K == kSectionBottomK) {
    throw InputError("no alloy from {} to {} melts between 300 and 6000 K; name the temperatures",
                     ends[0].formula(), ends[1].formula());
  }
  return {kSectionBottomK, 100 * std::ceil(1.05 * top_K / 100)};
}

/// Whether the corners span a triangle, by the Gram determinant of two of its sides.
bool has_area(const Section& section) {
  double aa = 0;
  double bb = 0;
  double ab = 0;
  for (const std::string& element : section.elements) {
    const double a = section.corners[1].fraction(element) - section.corners[0].fraction(element);
    const double b = section.corners[2].fraction(element) - section.corners[0].fraction(element);
    aa += a * a;
    bb += b * b;
    ab += a * b;
  }
  return aa * bb - ab * ab > 1e-10 * aa * bb;
}

/// Whether a point is in a two-phase field, and not just beside a three-phase one or the edge.
bool amid_two_phases(const Section& section, Section::Point point) {
  constexpr double kClear = 0.015;
  const auto clear = [&](Section::Point shift) {
    const std::size_t sets = section.phases_at({point.x + shift.x, point.y + shift.y}).size();
    return sets == 1 || sets == 2;
  };
  return section.phases_at(point).size() == 2 && clear({kClear, 0}) && clear({-kClear, 0}) &&
         clear({0, kClear}) && clear({0, -kClear});
}

/// Tie-lines about evenly spaced, in a triangle of pure elements.
void add_tie_lines(SectionPlane& plane, Section& section) {
  constexpr int kGrid = 70;
  const auto point_of = [&](const StablePhase& phase) {
    Section::Point point;
    for (std::size_t e = 0; e < section.elements.size(); ++e) {
      point.x += phase.composition[e] * section.corners[1].fraction(section.elements[e]);
      point.y += phase.composition[e] * section.corners[2].fraction(section.elements[e]);
    }
    return point;
  };
  const auto near = [](Section::Point a, Section::Point b) {
    const double dx = a.x - b.x;
    const double dy = a.y - b.y;
    return dx * dx + dx * dy + dy * dy < kTieLineSpacing * kTieLineSpacing;
  };
  for (int j = 0; j < kGrid; ++j) {
    for (int i = 0; i + j < kGrid; ++i) {
      const Section::Point point{(i + 0.31) / kGrid, (j + 0.33) / kGrid};
      if (!amid_two_phases(section, point)) continue;
      const auto phases = plane.at(point.x, point.y).phases;
      if (phases.size() != 2) continue;
      const std::array line{point_of(phases[0]), point_of(phases[1])};
      const auto beside = [&](const std::array<Section::Point, 2>& other) {
        return (near(line[0], other[0]) && near(line[1], other[1])) ||
               (near(line[0], other[1]) && near(line[1], other[0]));
      };
      if (std::ranges::none_of(section.tie_lines, beside)) section.tie_lines.push_back(line);
    }
  }
}

Json points_json(std::span<const Section::Point> points) {
  Json result = Json::array();
  for (const auto [x, y] : points)
    result.push_back({std::round(x * 1e8) / 1e8, std::round(y * 1e8) / 1e8});
  return result;
}

Json invariant_json(const Section::Invariant& invariant, const std::vector<std::string>& elements) {
  Json result = {{"T_K", invariant.T_K}, {"from_x", invariant.from_x}, {"to_x", invariant.to_x}};
  for (const StablePhase& phase : invariant.phases) {
    Json entry = {{"name", phase.name}};
    for (std::size_t e = 0; e < elements.size(); ++e)
      entry["composition"][elements[e]] = phase.composition[e];
    result["phases"].push_back(std::move(entry));
  }
  return result;
}

}  // namespace

SectionPlane::SectionPlane(const Database& database, const Section& section)
    : section_(section), solver_(database, centre_of(section.corners)) {
  for (const chem::Composition& corner : section.corners) {
    auto& fractions = corners_.emplace_back();
    for (const std::string& element : section.elements)
      fractions.push_back(corner.fraction(element));
  }
}

double SectionPlane::resolution() const {
  if (section_.triangular()) return kTriangleResolution;
  const auto [from_K, to_K] = section_.temperatures;
  return std::min(kInvariantResolutionK / (to_K - from_K), 1e-4);
}

std::vector<double> SectionPlane::direction() const {
  std::vector<double> result(corners_[0].size());
  std::ranges::transform(corners_[1], corners_[0], result.begin(), std::minus{});
  return result;
}

Equilibrium SectionPlane::at(double x, double y) {
  if (++solved_ > kMaxSectionEquilibria) {
    throw Failure("calphad", "the fields were not resolved by {} equilibria",
                  kMaxSectionEquilibria);
  }
  const double third = 1 - width(y);
  std::vector<double> fractions(corners_[0].size());
  for (std::size_t e = 0; e < fractions.size(); ++e) {
    fractions[e] =
        (1 - x - third) * corners_[0][e] + x * corners_[1][e] + third * corners_.back()[e];
  }
  const auto [from_K, to_K] = section_.temperatures;
  return solver_.at(std::lerp(from_K, to_K, y), fractions);
}

std::vector<double> Section::Field::crossings(double y) const {
  std::vector<double> xs;
  for (const auto& outline : outlines) {
    Point from = outline.back();
    for (const Point to : outline) {
      if ((from.y <= y) != (to.y <= y))
        xs.push_back(std::lerp(from.x, to.x, (y - from.y) / (to.y - from.y)));
      from = to;
    }
  }
  std::ranges::sort(xs);
  return xs;
}

std::string Section::kind() const {
  if (triangular()) return "ternary";
  return elements.size() == 2 ? "binary" : "isopleth";
}

std::vector<std::string> Section::phases_at(Point point) const {
  for (const Field& field : fields) {
    const auto xs = field.crossings(point.y);
    if ((std::ranges::upper_bound(xs, point.x) - xs.begin()) % 2 == 1) return field.phases;
  }
  return {};
}

Section vertical_section(const Database& database, const chem::Composition& from,
                         const chem::Composition& to, std::optional<Window> temperatures) {
  if (from == to) throw InputError("both ends of the diagram are {}", from.formula());
  Section section = section_between(database, {from, to});
  section.temperatures = temperatures ? *temperatures : up_to_liquid(database, section.corners);
  const auto [from_K, to_K] = section.temperatures;
  check_temperature(from_K);
  check_temperature(to_K);
  if (to_K - from_K < 1) {
    throw InputError("a diagram between two ends needs temperatures FROM:TO at least 1 K apart");
  }
  SectionPlane plane(database, section);
  add_fields(map_rows(plane), plane, section);
  return section;
}

Section isothermal_section(const Database& database,
                           const std::array<chem::Composition, 3>& corners, double T_K) {
  check_temperature(T_K);
  Section section = section_between(database, {corners.begin(), corners.end()});
  if (!has_area(section)) {
    throw InputError("{}, {} and {} lie on one line, so they span no triangle",
                     corners[0].formula(), corners[1].formula(), corners[2].formula());
  }
  section.temperatures = {T_K, T_K};
  SectionPlane plane(database, section);
  add_fields(map_rows(plane), plane, section);
  if (std::ranges::all_of(corners, [](const auto& corner) { return corner.size() == 1; }))
    add_tie_lines(plane, section);
  return section;
}

void to_json(Json& json, const Section& section) {
  json = {{"kind", section.kind()}};
  for (const auto& corner : section.corners) json["corners"].push_back(corner.formula());
  const auto share = [&](std::size_t c) { return "fraction of " + section.corners[c].formula(); };
  json["x"] = share(1);
  json["y"] = section.triangular() ? share(2) : "T_K";
  json["from_K"] = section.temperatures.from_K;
  json["to_K"] = section.temperatures.to_K;
  json["database"] = section.database;
  json["unassessed_pairs"] = section.unassessed_pairs;
  json["estimated_pairs"] = section.estimated_pairs;
  for (const auto& field : section.fields) {
    Json entry = {{"phases", field.phases}};
    for (const auto& outline : field.outlines) entry["outlines"].push_back(points_json(outline));
    json["fields"].push_back(std::move(entry));
  }
  json["invariants"] = Json::array();
  for (const auto& invariant : section.invariants)
    json["invariants"].push_back(invariant_json(invariant, section.elements));
  json["tie_lines"] = Json::array();
  for (const auto& line : section.tie_lines) json["tie_lines"].push_back(points_json(line));
}

}  // namespace hteflow::calphad
