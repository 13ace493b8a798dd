#include <Eigen/Geometry>

#include <algorithm>
#include <map>
#include <numbers>

#include "hteflow/base/text.hpp"
#include "hteflow/crystal/formats.hpp"
#include "hteflow/crystal/neighbors.hpp"
#include "hteflow/crystal/sqs.hpp"
#include "hteflow/crystal/sqs_pool.hpp"
#include "hteflow/crystal/symmetry.hpp"
#include "support/cells.hpp"
#include "support/support.hpp"

namespace hteflow::crystal {
namespace {

using test::ideal_cell;
using test::message_of;
using testing::ElementsAre;
using testing::HasSubstr;

/// How many neighbours the first atom has at each of its shortest distances.
std::vector<int> coordination(const Structure& structure, double cutoff_A) {
  std::map<long, int> shells;
  const auto bonds = find_bonds(structure, cutoff_A);
  for (const Bond& bond : bonds[0]) ++shells[std::lround(1e4 * bond.vector.norm())];
  std::vector<int> counts;
  counts.reserve(shells.size());
  for (const auto& [length, count] : shells) counts.push_back(count);
  return counts;
}

TEST(Neighbors, GiveTheTextbookShellsInCellsOfAnyShape) {
  for (const int atoms : {2, 6, 14, 54}) {
    EXPECT_THAT(coordination(ideal_cell("W", atoms, 1), 2.1), ElementsAre(8, 6, 12, 24));
    EXPECT_THAT(coordination(ideal_cell("W", atoms, 1, Lattice::fcc), 2.3),
                ElementsAre(12, 6, 24, 12));
    EXPECT_THAT(coordination(ideal_cell("W", atoms, 1, Lattice::hcp), 2.0),
                ElementsAre(12, 6, 2, 18));
  }
  Structure skewed = ideal_cell("W", 2, 1);
  skewed.cell.row(2) += 7 * skewed.cell.row(0) - 5 * skewed.cell.row(1);
  skewed.positions.row(1) += 40 * skewed.cell.row(1);
  EXPECT_THAT(coordination(skewed, 2.1), ElementsAre(8, 6, 12, 24));
}

TEST(Neighbors, RefuseACollapsedCell) {
  Structure flat = ideal_cell("W", 2, 16);
  flat.cell.row(2) = flat.cell.row(1);
  EXPECT_THAT(message_of<Failure>([&] { find_bonds(flat, 5); }), HasSubstr("collapsed"));
}

TEST(Structure, DisplacementsIgnoreStrainDriftAndWrapping) {
  const Structure ideal = ideal_cell("MoNb", 8, 17);
  Structure moved = ideal.deformed(Eigen::Vector3d(1.05, 1, 0.97).asDiagonal());
  moved.positions.rowwise() += 0.5 * moved.cell.row(0);
  moved.positions.row(3) += Eigen::RowVector3d(0.08, 0, 0) - 2 * moved.cell.row(1);
  Vectors expected = Vectors::Zero(8, 3);
  expected.col(0).setConstant(-0.01);
  expected(3, 0) = 0.07;
  EXPECT_LT((displacements(ideal, moved) - expected).norm(), 1e-12);
}

TEST(Structure, FramesSurviveJsonText) {
  Random random(1);
  const Frame frame{test::rattled(ideal_cell("MoNb", 8, 17), 0.1, random), -1.0 / 3,
                    Vectors::Constant(8, 3, 0.1), Voigt(1, 2, 3, 4, 5, 6)};
  const auto copy = Json::parse(dump(Json(frame))).get<Frame>();
  EXPECT_EQ(copy.structure.positions, frame.structure.positions);
  EXPECT_EQ(copy.structure.cell, frame.structure.cell);
  EXPECT_EQ(copy.forces, frame.forces);
  EXPECT_EQ(copy.stress, frame.stress);
  EXPECT_EQ(copy.energy_eV, frame.energy_eV);
}

TEST(Formats, PoscarKeepsTheOrderOfAtomsAndOneTitleLine) {
  Structure cell{2 * Eigen::Matrix3d::Identity(), {"W", "W", "Mo", "W"}, Vectors::Zero(4, 3)};
  cell.positions(2, 1) = 1;
  const std::string text = to_poscar(cell, "two\nlines");
  const auto lines = split_lines(text);
  EXPECT_EQ(lines[0], "two lines");
  EXPECT_THAT(split_words(lines[5]), ElementsAre("W", "Mo", "W"));
  EXPECT_THAT(split_words(lines[6]), ElementsAre("2", "1", "1"));
  EXPECT_THAT(split_words(lines[10]),
              ElementsAre("0.000000000000", "0.500000000000", "0.000000000000"));
}

TEST(Formats, ExtendedXyzKeepsTextAsText) {
  const Frame frame{{Eigen::Matrix3d::Identity(), {"W"}, Vectors::Zero(1, 3)},
                    -2,
                    {},
                    160.2176634 * Voigt(0, 0, 0, 1, 0, 0)};
  const std::string text = to_extxyz(
      frame, {{"formula", "MoW"}, {"note", "a\" b=1\n"}, {"none", nullptr}, {"ok", true}});
  EXPECT_EQ(split_lines(text)[1],
            R"(Lattice="1 0 0 0 1 0 0 0 1" Properties=species:S:1:pos:R:3 energy=-2 )"
            R"(stress="0 0 0 0 0 1 0 1 0" formula="MoW" note="_JSON \"a\\\" b=1\\n\"" ok=T )"
            R"(pbc="T T T")");
}

TEST(Symmetry, FindsTheAxesOfATurnedAndRattledLattice) {
  Random random(2);
  for (int trial = 0; trial < 30; ++trial) {
    const auto lattice = static_cast<Lattice>(trial % 3);
    const Eigen::Matrix3d turn = test::random_rotation(random);
    const double rattle_A = trial < 15 ? 0 : 0.04;
    const Axes axes = parent_axes(
        test::rattled(ideal_cell("W", 64, 16, lattice), rattle_A, random).deformed(turn));
    const Eigen::Matrix3d left = (axes.rotation * turn).cwiseAbs();
    const double tolerance = 1e-10 + rattle_A / 10;
    EXPECT_NEAR(axes.rotation.determinant(), 1, 1e-9);
    ASSERT_EQ(axes.system, lattice == Lattice::hcp ? System::hexagonal : System::cubic) << trial;
    EXPECT_NEAR(lattice == Lattice::hcp ? left(2, 2) : left.rowwise().maxCoeff().minCoeff(), 1,
                tolerance);
  }
  const Structure stretched =
      ideal_cell("W", 2, 16).deformed(Eigen::Vector3d(1, 1.2, 0.85).asDiagonal());
  EXPECT_EQ(parent_axes(stretched).system, System::other);
}

TEST(Symmetry, CountsTheOperationsOfKnownPointGroups) {
  Structure b2 = test::b2_cell("Mo", "Nb", 3.2);
  EXPECT_EQ(axis_symmetries(b2, 1e-4).size(), 48);
  b2.positions(1, 2) += 0.1;
  EXPECT_EQ(axis_symmetries(b2, 1e-4).size(), 8);  // 4mm
}

TEST(Sqs, DefaultSizesFitTheirComposition) {
  const auto size = [](const char* formula, Lattice lattice = Lattice::bcc) {
    return default_atoms(ratios_of(chem::Composition::parse(formula)), lattice);
  };
  EXPECT_THAT((std::vector{size("W"), size("MoW"), size("MoW3"), size("MoNbW"), size("MoNb2W"),
                           size("MoNbTaW"), size("MoNbTaVW")}),
              ElementsAre(1, 8, 16, 36, 32, 64, 125));
  EXPECT_EQ(size("Mo3W7"), 40);
  EXPECT_EQ(size("MoNbTaVW", Lattice::hcp), 130);
  EXPECT_THAT(message_of([&] { size("Mo1000W1001"); }), HasSubstr("limit is 1024"));
  EXPECT_THAT(message_of([] { search_sqs({1, 1, 1}, 16, 1); }), HasSubstr("15 or 18"));
}

/// The score by its definition, from a plain count of the bonds.
double counted_score(const Structure& cell, const std::vector<int>& shell_sizes) {
  std::map<std::string, int> atoms;
  for (const std::string& symbol : cell.symbols) ++atoms[symbol];
  auto bonds = find_bonds(cell, 2.5);
  double sum = 0;
  int first = 0;
  for (auto& list : bonds)
    std::ranges::sort(list, {}, [](const Bond& b) { return b.vector.norm(); });
  for (int shell = 0; shell < 4; first += shell_sizes[shell++]) {
    std::map<std::string, double> count;
    for (int i = 0; i < cell.size(); ++i)
      for (int n = first; n < first + shell_sizes[shell]; ++n)
        ++count[cell.symbols[i] + cell.symbols[bonds[i][n].to]];
    for (const auto& [a, na] : atoms)
      for (const auto& [b, nb] : atoms)
        if (a != b)
          sum += std::pow(1 - count[a + b] * cell.size() / (shell_sizes[shell] * na * nb), 2) /
                 (shell + 1);
  }
  return std::sqrt(sum / (atoms.size() * (atoms.size() - 1)) * 12 / 25);
}

const std::map<Lattice, std::vector<int>> kShellSizes{{Lattice::bcc, {8, 6, 12, 24}},
                                                      {Lattice::fcc, {12, 6, 24, 12}},
                                                      {Lattice::hcp, {12, 6, 2, 18}}};

TEST(Sqs, IncrementalScoreEqualsAPlainCountOnEveryLattice) {
  for (const auto& [lattice, sizes] : kShellSizes) {
    for (const std::vector<std::int64_t>& ratios :
         {std::vector<std::int64_t>{1, 1}, {3, 2, 1}, {5, 1}}) {
      for (const int atoms : {6, 12}) {
        const Sqs sqs = search_sqs(ratios, atoms, 3, lattice);
        EXPECT_NEAR(sqs.score, counted_score(sqs.sites, sizes), 1e-6);
        EXPECT_NEAR(sqs.sites.volume(), atoms, 1e-9);
      }
    }
  }
}

TEST(SqsPool, PatternsHoldTheCellsThatWereScored) {
  for (const auto& [lattice, sizes] : kShellSizes) {
    const auto pool =
        Json::parse(dump(Json(search_pool({2, 1}, 6, 3, lattice)))).get<std::vector<PoolMember>>();
    ASSERT_GT(pool.size(), 5);
    for (const PoolMember& member : pool) {
      const Structure sites = sites_of(member.pattern, lattice);
      EXPECT_NEAR(member.score, counted_score(sites, sizes), 1e-6);
      EXPECT_GE(member.score, pool.front().score - 1e-6);
      EXPECT_EQ(std::ranges::count(sites.symbols, "1"), 2);
    }
  }
  EXPECT_THROW(sites_of("2 0 1 0 0 1 011", Lattice::bcc), Error);
  EXPECT_THROW(sites_of("", Lattice::bcc), Error);
}

TEST(SqsPool, TheMismatchOfB2FollowsFromItsOrder) {
  // phi is +-f on the two sublattices, so each pair correlation is +-f^2 and each triangle's is 0.
  // With a contrast of 2 between the elements, f^2 = 1 + 0.7 / 2; the shells' weights sum to 2.45.
  const Eigen::MatrixXd contrasts{{4, 0}, {6, 0}};
  const auto ranked =
      rank_placements({"2 1 1 1 0 1 01", "2 1 1 1 0 1 10"}, contrasts, Lattice::bcc);
  ASSERT_EQ(ranked.size(), 1);
  EXPECT_NEAR(sites_of(ranked[0].pattern, Lattice::bcc).cell.cwiseAbs().sum(), 3 * std::cbrt(2),
              1e-9);
  EXPECT_NEAR(ranked[0].mismatch, 1.35 * std::sqrt(2.45), 1e-9);
}

TEST(SqsPool, TheRankingDoesNotDependOnWhichElementIsNamedFirst) {
  std::vector<Pattern> pool;
  for (const PoolMember& member : search_pool({2, 1, 1, 1}, 10, 1)) pool.push_back(member.pattern);
  const Eigen::MatrixXd contrasts{{5, 7.9}, {4, 8.7}, {6, 7.5}, {7, 7.6}};
  const auto one = rank_placements(pool, contrasts, Lattice::bcc);
  const auto other =
      rank_placements(pool, contrasts({0, 3, 1, 2}, Eigen::indexing::all), Lattice::bcc);
  EXPECT_NEAR(one[0].mismatch, other[0].mismatch, 1e-9);
  for (const Placement& placement : one) {
    EXPECT_EQ(std::ranges::count(sites_of(placement.pattern, Lattice::bcc).symbols, "0"), 4);
    EXPECT_NEAR(rank_placements({placement.pattern}, contrasts, Lattice::bcc)[0].mismatch,
                placement.mismatch, 0.05 * placement.mismatch);
  }
}

TEST(Sqs, OneSearchServesEveryAlloyOfAPrototype) {
  const Sqs sqs = Json::parse(dump(Json(search_sqs({3, 1}, 16, 5)))).get<Sqs>();
  EXPECT_EQ(sqs.sites.positions, search_sqs({3, 1}, 16, 5).sites.positions);
  for (const char* formula : {"Mo3W", "MoW3"}) {
    const Structure cell = decorate(sqs, chem::Composition::parse(formula), 16);
    EXPECT_EQ(chem::Composition::of_atoms(cell.symbols).formula(), formula);
    EXPECT_TRUE(std::ranges::is_sorted(cell.symbols));
    EXPECT_NEAR(cell.volume(), 256, 1e-9);
  }
  EXPECT_THROW(decorate(sqs, chem::Composition::parse("MoW"), 16), Error);
  EXPECT_THROW(decorate(sqs, chem::Composition::parse("W"), 16), Error);
}

}  // namespace
}  // namespace hteflow::crystal
