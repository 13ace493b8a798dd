#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "hteflow/base/json.hpp"
#include "hteflow/calphad/equilibrium.hpp"
#include "hteflow/calphad/verdict.hpp"

namespace hteflow::calphad {

/// A plane through a phase diagram, cut into fields.
///
/// Between two corners, x is the fraction of the atoms that come from the second, and y is the
/// temperature in K. Between three, x and y are the fractions from the second and the third.
struct Section {
  struct Point {
    double x = 0;
    double y = 0;

    bool operator==(const Point&) const = default;
  };
  /// A connected region with the same stable phases. That of a line compound has no width.
  struct Field {
    std::vector<std::string> phases;  ///< one for each composition set, in alphabetical order
    /// Closed polygons. A point is in the field if it is inside an odd number of them.
    std::vector<std::vector<Point>> outlines;

    /// Where the line at `y` enters and leaves it, from the left.
    std::vector<double> crossings(double y) const;
  };
  /// Where one more phase than there are elements coexist.
  struct Invariant {
    double T_K = 0;
    double from_x = 0;
    double to_x = 0;
    std::vector<StablePhase> phases;  ///< their amounts mean nothing
  };

  std::vector<chem::Composition> corners;
  std::vector<std::string> elements;
  Window temperatures;
  std::string database;
  std::vector<std::string> unassessed_pairs;
  std::vector<std::string> estimated_pairs;
  std::vector<Field> fields;
  std::vector<Invariant> invariants;            ///< from the hottest down; none in a triangle
  std::vector<std::array<Point, 2>> tie_lines;  ///< a choice of them, between three pure elements

  bool triangular() const { return corners.size() == 3; }
  /// "binary", "isopleth" or "ternary".
  std::string kind() const;
  /// Empty outside the section.
  std::vector<std::string> phases_at(Point point) const;
};

/// A binary diagram or an isopleth; by default from 300 K to above the liquidus. Throws InputError
/// for a section without area or as Database::require does, and Failure("calphad") if an
/// equilibrium cannot be certified.
Section vertical_section(const Database& database, const chem::Composition& from,
                         const chem::Composition& to, std::optional<Window> temperatures = {});

/// The triangle between three elements or alloys. Throws likewise.
Section isothermal_section(const Database& database,
                           const std::array<chem::Composition, 3>& corners, double T_K);

void to_json(Json& json, const Section& section);

}  // namespace hteflow::calphad
