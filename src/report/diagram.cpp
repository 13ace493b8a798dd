#include "hteflow/report/diagram.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>

#include "diagram_canvas.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/base/units.hpp"

namespace hteflow::report {
namespace {

constexpr double kTickFontSize = 14;
constexpr double kAxisFontSize = 16;
constexpr double kKeyFontSize = 12;
constexpr double kKeySpacing = 17;
constexpr double kTickLength = 6;

constexpr auto kCompoundTints =
    std::to_array({"#fcc5c0", "#fff3b0", "#b8e6e0", "#e6cfb8", "#f1c9e8", "#d9e6a3", "#c5cfd6"});

std::string stroked(const std::string& shapes, const char* colour, double width) {
  return fmt::format("<g stroke=\"{}\" stroke-width=\"{}\" fill=\"none\">\n{}</g>\n", colour, width,
                     shapes);
}

std::string outline_path(const DiagramFrame& frame,
                         const std::vector<calphad::Section::Point>& outline) {
  std::string path;
  for (const auto point : outline) {
    const auto [x, y] = frame.pixel(point);
    fmt::format_to(std::back_inserter(path), "{}{:.2f} {:.2f}", path.empty() ? 'M' : 'L', x, y);
  }
  return path + 'Z';
}

/// A field of one phase is tinted, one of two is white, and further phases alternate with grey.
std::string field_shapes(const DiagramFrame& frame) {
  std::map<std::string, const char*> tints = {
      {"LIQUID", "#fee6ce"}, {"BCC_A2", "#c6dbef"}, {"FCC_A1", "#c7e9c0"}, {"HCP_A3", "#dadaeb"}};
  const std::size_t fixed = tints.size();
  std::string svg =
      "<g stroke=\"#000\" stroke-width=\"1\" stroke-linejoin=\"round\" fill-rule=\"evenodd\">\n";
  for (const auto& field : frame.section.fields) {
    const char* fill = field.phases.size() % 2 == 0 ? "#fff" : "#ececec";
    if (field.phases.size() == 1) {
      const char* next = kCompoundTints.at((tints.size() - fixed) % kCompoundTints.size());
      fill = tints.try_emplace(field.phases[0], next).first->second;
    }
    svg += fmt::format(R"(<path class="field" fill="{}" d=")", fill);
    for (const auto& outline : field.outlines) svg += outline_path(frame, outline);
    svg += fmt::format("\"><title>{}</title></path>\n", svg_escaped(join(field.phases, " + ")));
  }
  std::string tie_lines;
  for (const auto& [from, to] : frame.section.tie_lines)
    tie_lines += svg_line(frame.pixel(from), frame.pixel(to));
  std::string invariants;
  for (const auto& line : frame.section.invariants)
    invariants +=
        svg_line(frame.pixel({line.from_x, line.T_K}), frame.pixel({line.to_x, line.T_K}));
  return svg + "</g>\n" + stroked(tie_lines, "#8a8a8a", 0.4) + stroked(invariants, "#000", 1);
}

/// A tick at `at` that points in the direction `out`, with its number beyond it if it has one.
std::string axis_tick(Pixel at, Pixel out, const std::string& number) {
  const auto away = [&](double distance) {
    return Pixel{at.x + distance * out.x, at.y + distance * out.y};
  };
  const double length = number.empty() ? kTickLength / 2 : kTickLength;
  std::string svg = "<g stroke=\"#000\">" + svg_line(at, away(length)) + "</g>\n";
  if (number.empty()) return svg;
  if (out.y > 0.5) return svg + svg_text(away(kTickLength + 11), number, kTickFontSize);
  const Pixel tip = away(kTickLength);
  return svg + svg_text({tip.x + std::copysign(4, out.x), tip.y + 4 * out.y}, number, kTickFontSize,
                        out.x < 0 ? "end" : "start");
}

/// On the left or the right edge, at round values of the temperature less `zero_K`.
std::string temperature_axis(const DiagramFrame& frame, double x, double zero_K,
                             const char* title) {
  const double range = frame.highest_y - frame.lowest_y;
  double step = std::pow(10, std::floor(std::log10(range / 10)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= range / step > 10 ? factor : 1;
  const double side = x == 0 ? -1 : 1;
  std::string svg;
  for (long half = std::lround(std::ceil(2 * (frame.lowest_y - zero_K) / step - 1e-9));
       half * step / 2 <= frame.highest_y - zero_K + 1e-9; ++half) {
    const double value = half * step / 2;
    svg += axis_tick(frame.pixel({x, value + zero_K}), {side, 0},
                     half % 2 == 0 ? fmt::format("{:g}", value) : "");
  }
  const Pixel middle{frame.pixel({x, 0}).x + 64 * side, frame.top + frame.height / 2};
  return svg + svg_text(middle, title, kAxisFontSize, "middle", 90);
}

/// Along an edge, for the fraction of a corner that rises from 0 at `from` to 1 at `to`.
std::string fraction_axis(const DiagramFrame& frame, Pixel from, Pixel to, Pixel out,
                          std::size_t corner) {
  constexpr int kTicks = 20;
  const auto along = [&](double share) {
    return Pixel{std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)};
  };
  std::string svg;
  for (int i = 0; i <= kTicks; ++i) {
    if (frame.section.triangular() && i % kTicks == 0) continue;
    const double share = 1.0 * i / kTicks;
    svg += axis_tick(along(share), out, i % 2 == 0 ? fmt::format("{:.1f}", share) : "");
  }
  const chem::Composition& alloy = frame.section.corners[corner];
  const bool pure =
      std::ranges::all_of(frame.section.corners, [](const auto& each) { return each.size() == 1; });
  const std::string title =
      (pure ? "Mole fraction of " : "Fraction of the atoms from ") + alloy.formula();
  const double angle = std::atan2(from.y - to.y, to.x - from.x);
  const double distance = from.y == to.y ? 44 : 58;
  const Pixel place{along(0.5).x + distance * std::sin(angle),
                    along(0.5).y + distance * std::cos(angle)};
  const double degrees = std::round(std::atan(std::tan(angle)) * 180 / std::numbers::pi);
  return svg + svg_text(place, title, kAxisFontSize, "middle", degrees);
}

std::string corner_name(const DiagramFrame& frame, std::size_t corner, Pixel at,
                        const char* anchor) {
  return "<g font-weight=\"bold\">" +
         svg_text(at, frame.section.corners[corner].formula(), kAxisFontSize, anchor) + "</g>\n";
}

std::string rectangle_axes(const DiagramFrame& frame) {
  const double bottom = frame.bottom();
  return temperature_axis(frame, 0, 0, "Temperature (K)") +
         temperature_axis(frame, 1, units::kZeroCelsiusK, "Temperature (°C)") +
         fraction_axis(frame, {frame.left, bottom}, {frame.right(), bottom}, {0, 1}, 1) +
         corner_name(frame, 0, {frame.left - 10, bottom + 44}, "start") +
         corner_name(frame, 1, {frame.right() + 10, bottom + 44}, "end");
}

/// Each tick points along the line on which its fraction is constant.
std::string triangle_axes(const DiagramFrame& frame) {
  constexpr double kRise = std::numbers::sqrt3 / 2;
  const Pixel a = frame.pixel({0, 0});
  const Pixel b = frame.pixel({1, 0});
  const Pixel c = frame.pixel({0, 1});
  return fraction_axis(frame, a, b, {-0.5, kRise}, 1) + fraction_axis(frame, b, c, {1, 0}, 2) +
         fraction_axis(frame, c, a, {-0.5, -kRise}, 0) +
         corner_name(frame, 0, {a.x - 24, a.y + 36}, "start") +
         corner_name(frame, 1, {b.x + 24, b.y + 36}, "end") +
         corner_name(frame, 2, {c.x, c.y - 16}, "middle");
}

/// The key and the notes under the diagram, which decide the size of the picture.
class DiagramFooter {
 public:
  explicit DiagramFooter(const DiagramFrame& frame)
      : left_(frame.left), width_(frame.width), y_(frame.bottom() + 80) {}

  void add_key(const std::vector<std::string>& key) {
    double widest = 1;
    for (const std::string& name : key)
      widest = std::max(widest, svg_text_width(name, kKeyFontSize) + 40);
    width_ = std::max(width_, widest);
    const auto columns = static_cast<std::size_t>(width_ / widest);
    const std::size_t rows = (key.size() + columns - 1) / columns;
    for (std::size_t i = 0; i < key.size(); ++i) {
      const std::size_t column = i / rows;
      const Pixel at{left_ + widest * column + 14, y_ + kKeySpacing * (i % rows)};
      svg_ += svg_text(at, std::to_string(i + 1), kKeyFontSize, "end") +
              svg_text({at.x + 8, at.y}, key[i], kKeyFontSize, "start");
    }
    y_ += kKeySpacing * rows + (key.empty() ? 0 : 6);
  }

  void add_note(const std::string& text, const char* colour) {
    svg_ += fmt::format("<g fill=\"{}\">{}</g>\n", colour,
                        svg_text({left_, y_}, text, kKeyFontSize, "start"));
    width_ = std::max(width_, svg_text_width(text, kKeyFontSize) - left_);
    y_ += kKeySpacing;
  }

  const std::string& svg() const { return svg_; }
  /// Of the whole picture.
  Pixel corner() const { return {std::ceil(width_ + 2 * left_), std::ceil(y_)}; }

 private:
  double left_;
  double width_;
  double y_;
  std::string svg_;
};

}  // namespace

std::string diagram_title(const calphad::Section& section) {
  std::vector<std::string> corners;
  std::ranges::transform(section.corners, std::back_inserter(corners), &chem::Composition::formula);
  const std::string title = join(corners, "-");
  return section.triangular() ? fmt::format("{} at {:g} K", title, section.temperatures.from_K)
                              : title;
}

std::string diagram_svg(const calphad::Section& section) {
  const DiagramFrame frame(section);
  const DiagramLabels labels = label_fields(frame);
  DiagramFooter footer(frame);
  footer.add_key(labels.key);
  std::string title = diagram_title(section);
  if (!section.unassessed_pairs.empty()) {
    title += " (unassessed)";
    footer.add_note(fmt::format("Unassessed: the database lacks {}. Such a pair mixes ideally "
                                "here, and its compounds are missing.",
                                join(section.unassessed_pairs, ", ")),
                    "#b2182b");
  }
  if (!section.estimated_pairs.empty()) {
    title += " (estimated)";
    footer.add_note(fmt::format("Estimated: {}, not a published assessment.",
                                calphad::estimates_in_words(section.estimated_pairs)),
                    "#b2182b");
  }
  footer.add_note(fmt::format("Calculated by hteflow from {}, at 101325 Pa.",
                              section.database.substr(section.database.rfind('/') + 1)),
                  "#555");
  const auto [width, height] = footer.corner();
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" "
      "viewBox=\"0 0 {0} {1}\" font-family=\"Helvetica, Arial, sans-serif\">\n"
      "<title>{2}</title>\n<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{3}{4}{5}{6}{7}"
      "</svg>\n",
      width, height, svg_escaped(title), svg_text({frame.left + frame.width / 2, 30}, title, 20),
      field_shapes(frame), section.triangular() ? triangle_axes(frame) : rectangle_axes(frame),
      labels.svg, footer.svg());
}

}  // namespace hteflow::report
