#include "hteflow/codes/magnetism.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "hteflow/base/text.hpp"
#include "hteflow/chem/composition.hpp"
#include "hteflow/crystal/symmetry.hpp"

namespace hteflow::codes {
namespace {

using crystal::Structure;

/// Somewhat above what the metals end with, since a start that is too low can fall to zero.
constexpr auto kStartingMoments = std::to_array<std::pair<std::string_view, double>>(
    {{"Fe", 3}, {"Co", 2}, {"Ni", 1}, {"Mn", 3}});
constexpr double kChromiumMuB = 1.5;
/// For a cell that is to have spin though none of its elements has a moment; VASP's own default.
constexpr double kTrialMuB = 1;
constexpr double kLargestStartMuB = 10;

constexpr double kLostLocalMuB = 0.05;
constexpr double kLostNetMuB = 0.02;
/// A strain of 1 % moves the moment of Fe by a few hundredths.
constexpr double kChangedLocalMuB = 0.5;
constexpr double kChangedMeanMuB = 0.2;

double usual_moment(std::string_view element) {
  const auto* const found =
      std::ranges::find(kStartingMoments, element, &std::pair<std::string_view, double>::first);
  return found == kStartingMoments.end() ? 0 : found->second;
}

/// Tells whether a vector between two sites of a BCC cell leads from cube corners to cube centres.
/// Along a cube edge it is then an odd multiple of half the lattice parameter.
class Sublattices {
 public:
  explicit Sublattices(const Structure& ideal)
      : per_half_edge_(crystal::parent_axes(ideal).rotation.row(0) * 2 /
                       std::cbrt(2 * ideal.volume() / ideal.size())) {}

  bool crosses(const Eigen::RowVector3d& vector) const {
    return std::lround(per_half_edge_.dot(vector)) % 2 != 0;
  }

 private:
  Eigen::RowVector3d per_half_edge_;
};

/// The smallest supercell none of whose vectors crosses between the sublattices.
Structure with_whole_sublattices(const Structure& ideal, const Sublattices& sublattices) {
  int shortest = -1;
  for (int i = 0; i < 3; ++i) {
    if (sublattices.crosses(ideal.cell.row(i)) &&
        (shortest < 0 || ideal.cell.row(i).norm() < ideal.cell.row(shortest).norm() - 1e-6))
      shortest = i;
  }
  if (shortest < 0) return ideal;
  const Eigen::RowVector3d step = ideal.cell.row(shortest);
  Structure doubled = ideal;
  for (int i = 0; i < 3; ++i) {
    if (!sublattices.crosses(ideal.cell.row(i))) continue;
    const bool add = i == shortest || ideal.cell.row(i).dot(step) < 0;
    doubled.cell.row(i) += add ? step : (-step).eval();
  }
  // Its vectors are now those of a simple cubic lattice; the shortest give the most even mesh.
  for (int pair = 0; pair < 18; ++pair) {
    const int i = pair % 3;
    const Eigen::RowVector3d other = doubled.cell.row((i + 1 + pair / 3 % 2) % 3);
    const double overlap = doubled.cell.row(i).dot(other) / other.squaredNorm();
    if (std::abs(overlap) > 0.501) doubled.cell.row(i) -= std::round(overlap) * other;
  }
  doubled.symbols.insert(doubled.symbols.end(), ideal.symbols.begin(), ideal.symbols.end());
  doubled.positions.resize(doubled.size(), 3);
  doubled.positions.topRows(ideal.size()) = ideal.positions;
  doubled.positions.bottomRows(ideal.size()) = ideal.positions.rowwise() + step;
  return doubled;
}

}  // namespace

bool is_rich_in_chromium(const std::vector<std::string>& symbols) {
  return 2 * std::ranges::count(symbols, "Cr") > std::ssize(symbols);
}

bool is_usually_magnetic(const std::vector<std::string>& symbols) {
  return is_rich_in_chromium(symbols) ||
         std::ranges::any_of(symbols, [](const std::string& e) { return usual_moment(e) != 0; });
}

Keys Magnetism::keys() {
  return {{.name = "magnetism",
           .type = Key::Type::text,
           .fallback = "auto",
           .help = "Spin in DFT; auto is for alloys with Fe, Co, Ni or Mn, or over half Cr",
           .choices = {"auto", "on", "off"},
           .earlier = Json("off")},
          {"moments", Key::Type::map, Json::object(),
           "Starting moments in Bohr magnetons by element, as in {Fe: 2.5}"}};
}

Magnetism::Magnetism(const Program& program) {
  const Settings& settings = program.settings();
  for (const auto& [element, text] : settings.map("moments")) {
    const std::optional<double> moment = parse_number(text);
    if (chem::atomic_number(element) == 0)
      settings.reject("moments", fmt::format("'{}' is not the symbol of an element", element));
    if (!moment || std::abs(*moment) > kLargestStartMuB)
      settings.reject("moments", fmt::format("{0} needs a number from -{1} to {1}, found '{2}'",
                                             element, kLargestStartMuB, text));
    chosen_muB_[element] = *moment;
  }
  const std::string wanted = settings.text("magnetism");
  const UserSpin own = program.user_spin();
  const bool left_to_user = own == UserSpin::off || own == UserSpin::own_moments;
  if (wanted == "off" || left_to_user) {
    const std::string why =
        left_to_user ? fmt::format("the settings under {} decide the spin", program.name())
                     : "magnetism is off";
    if (!chosen_muB_.empty()) settings.reject("moments", "they would be ignored, since " + why);
    if (wanted == "on" && own == UserSpin::off)
      settings.reject("magnetism", "it is on, but " + why + " and turn it off");
    return;
  }
  mode_ = wanted == "on" || own == UserSpin::on ? Mode::on : Mode::automatic;
}

double Magnetism::moment_of(const std::string& element, bool rich_in_chromium) const {
  if (const auto chosen = chosen_muB_.find(element); chosen != chosen_muB_.end())
    return chosen->second;
  return element == "Cr" && rich_in_chromium ? kChromiumMuB : usual_moment(element);
}

bool Magnetism::applies_to(const std::vector<std::string>& symbols) const {
  if (mode_ != Mode::automatic) return mode_ == Mode::on;
  const bool rich = is_rich_in_chromium(symbols);
  return std::ranges::any_of(symbols, [&](const auto& e) { return moment_of(e, rich) != 0; });
}

SpinCell Magnetism::start(const Structure& ideal, bool bcc) const {
  SpinCell cell{ideal};
  if (!applies_to(ideal.symbols)) return cell;
  const bool rich = is_rich_in_chromium(ideal.symbols);
  std::optional<Sublattices> antiparallel;
  if (bcc && rich && moment_of("Cr", rich) != 0) {
    antiparallel.emplace(ideal);
    cell.structure = with_whole_sublattices(ideal, *antiparallel);
  }
  const crystal::Vectors& sites = cell.structure.positions;
  for (int i = 0; i < cell.structure.size(); ++i) {
    const std::string& element = cell.structure.symbols[i];
    const bool down =
        antiparallel && element == "Cr" && antiparallel->crosses(sites.row(i) - sites.row(0));
    cell.moments.push_back((down ? -1 : 1) * moment_of(element, rich));
  }
  if (std::ranges::count(cell.moments, 0.0) == std::ssize(cell.moments))
    std::ranges::fill(cell.moments, kTrialMuB);
  return cell;
}

std::string Magnetism::describe() const {
  if (mode_ == Mode::off) return "";
  std::string text = mode_ == Mode::on ? "magnetism on" : "magnetism auto";
  for (const auto& [element, moment] : chosen_muB_)
    text += fmt::format(", {} from {:g} muB", element, moment);
  return text;
}

std::optional<double> SpinState::local_muB() const {
  if (moments.empty()) return std::nullopt;
  double sum = 0;
  for (const double moment : moments) sum += std::abs(moment);
  return sum / static_cast<double>(moments.size());
}

bool SpinState::is_lost() const {
  // A net moment of zero alone may be that of an antiferromagnet.
  return !moments.empty() && net_muB_per_atom.value_or(0) < kLostNetMuB &&
         std::ranges::all_of(moments, [](double m) { return std::abs(m) < kLostLocalMuB; });
}

bool SpinState::differs_from(const SpinState& reference) const {
  if (net_muB_per_atom && reference.net_muB_per_atom &&
      std::abs(*net_muB_per_atom - *reference.net_muB_per_atom) > kChangedMeanMuB)
    return true;
  if (moments.empty() || moments.size() != reference.moments.size()) return false;
  if (is_lost() != reference.is_lost()) return true;
  const Eigen::Map<const Eigen::ArrayXd> now(moments.data(), std::ssize(moments));
  const Eigen::Map<const Eigen::ArrayXd> before(reference.moments.data(), std::ssize(moments));
  const double sign = (now * before).sum() < 0 ? -1 : 1;
  const Eigen::ArrayXd change = (sign * now - before).abs();
  return change.maxCoeff() > kChangedLocalMuB ||
         change.mean() > std::max(kChangedMeanMuB, before.abs().mean() / 2);
}

SpinState spin_state(const Diagnosis& diagnosis) {
  const auto net = diagnosis.facts.find("moment_muB_per_atom");
  return {net == diagnosis.facts.end() ? std::nullopt : std::optional(net->second),
          diagnosis.moments};
}

}  // namespace hteflow::codes
