#include <algorithm>
#include <array>
#include <complex>
#include <numbers>

#include "hteflow/studies/pyrochlores.hpp"

namespace hteflow::studies::pyrochlores {
namespace {

using crystal::Structure;
using Site = Eigen::RowVector3i;  // in eighths of the cube's edge

constexpr double kFluoriteX = 0.375;
constexpr double kStartingX = 0.335;
constexpr double kOxygenRadiusA = 1.38;

/// The sites of 2 x 2 x 2 cells of fluorite, with a cation at the origin.
std::vector<Site> fluorite_sites(bool anions) {
  std::vector<Site> sites;
  for (int n = 0; n < 64; ++n) {
    const Site quarters(n / 16, n / 4 % 4, n % 4);
    if (anions) sites.emplace_back(2 * quarters + Site::Ones());
    if (!anions && quarters.sum() % 2 == 0) sites.emplace_back(2 * quarters);
  }
  return sites;
}

/// B sits on 16c: the corners of the tetrahedron around the empty site (1, 1, 1), repeated as FCC.
bool is_b_site(const Site& site) {
  const Site quarters = (site.array() + 8) / 2;
  const Site corner = quarters.unaryExpr([](int q) { return q % 2; });
  return (quarters - corner).sum() % 4 == 0;
}

/// The sum of the vectors from an anion site to those of its four cations that are B, and how many.
std::pair<Site, int> b_neighbors(const Site& site) {
  std::pair<Site, int> found{Site::Zero(), 0};
  for (int n = 0; n < 8; ++n) {
    const Site step(n / 4 * 2 - 1, n / 2 % 2 * 2 - 1, n % 2 * 2 - 1);
    if ((site + step).sum() % 4 != 0 || !is_b_site(site + step)) continue;
    found.first += step;
    ++found.second;
  }
  return found;
}

void add_atom(Structure& cell, const std::string& symbol, const Eigen::RowVector3d& fractional) {
  cell.positions.conservativeResize(cell.size() + 1, 3);
  cell.positions.row(cell.size()) = fractional * cell.cell;
  cell.symbols.push_back(symbol);
}

Structure pyrochlore_cell(const Compound& compound, double a_A, double x) {
  Structure cell{a_A * Eigen::Matrix3d::Identity()};
  for (const bool b : {false, true})
    for (const Site& site : fluorite_sites(false))
      if (is_b_site(site) == b)
        add_atom(cell, b ? compound.b : compound.a, site.cast<double>() / 8);
  for (const Site& site : fluorite_sites(true)) {
    // Oxygen between two B moves towards them; among four B it is missing.
    const auto [towards, count] = b_neighbors(site);
    if (count < 4)
      add_atom(cell, "O", site.cast<double>() / 8 + (kFluoriteX - x) / 2 * towards.cast<double>());
  }
  return cell;
}

}  // namespace

Structure ordered_cell(const Compound& compound) {
  // In fluorite a bond is sqrt(3) / 8 of this edge; relaxed pyrochlores are about 1 % larger.
  const double bond_A = (compound.radius_a_A + compound.radius_b_A) / 2 + kOxygenRadiusA;
  return pyrochlore_cell(compound, 1.01 * 8 / std::numbers::sqrt3 * bond_A, kStartingX);
}

double oxygen_parameter(const Compound& compound, const Structure& relaxed) {
  const double a_A = std::cbrt(relaxed.volume());
  const Structure fluorite = pyrochlore_cell(compound, a_A, kFluoriteX);
  const crystal::Vectors by_x =
      pyrochlore_cell(compound, a_A, kFluoriteX + 1).positions - fluorite.positions;
  return kFluoriteX +
         crystal::displacements(fluorite, relaxed).cwiseProduct(by_x).sum() / by_x.squaredNorm();
}

crystal::Sqs search_fluorite(std::uint64_t seed) {
  Structure sites{std::cbrt(96) * Eigen::Matrix3d::Identity()};
  for (const bool anions : {false, true})
    for (const Site& site : fluorite_sites(anions))
      add_atom(sites, anions ? "1" : "0", site.cast<double>() / 8);
  return crystal::search_sublattices(sites, {{16, 16}, {56, 8}}, seed);
}

Structure disordered_cell(const Compound& compound, const crystal::Sqs& sqs, double a_A) {
  const std::array<std::string, 3> symbols{compound.a, compound.b, "O"};
  const crystal::Vectors fractional = sqs.sites.fractional();
  Structure cell{a_A * Eigen::Matrix3d::Identity()};
  for (int site = 0; site < sqs.sites.size(); ++site)
    if (const auto label = std::stoul(sqs.sites.symbols[site]); label < symbols.size())
      add_atom(cell, symbols.at(label), fractional.row(site));
  return cell;
}

double crystallinity(const Structure& cell) {
  // The first peaks of a close-packed lattice of this density lie at orders of about 3.5.
  constexpr int kOrder = 5;
  constexpr int kSide = 2 * kOrder + 1;
  const crystal::Vectors phases = 2 * std::numbers::pi * cell.fractional().topRows(kCations);
  double strongest = 0;
  for (int n = 0; n < kSide * kSide * kSide / 2; ++n) {
    const Site wave = Site(n / kSide / kSide, n / kSide % kSide, n % kSide).array() - kOrder;
    if (wave.squaredNorm() > kOrder * kOrder) continue;
    std::complex<double> sum;
    for (const auto row : phases.rowwise()) sum += std::polar(1.0, row.dot(wave.cast<double>()));
    strongest = std::max(strongest, std::norm(sum) / (kCations * kCations));
  }
  return strongest;
}

}  // namespace hteflow::studies::pyrochlores
