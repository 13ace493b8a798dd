#include <algorithm>

#include "checks.hpp"
#include "hteflow/atomistic/relax.hpp"
#include "hteflow/base/resources.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/elastic/protocol.hpp"

namespace hteflow::atomistic {
namespace {

using crystal::Freedom;
using crystal::Structure;
using test::ideal_cell;
using test::message_of;
using testing::HasSubstr;

std::string_view builtin_text() { return resource("db/refractory10.pot"); }

const LinearPotential& builtin() {
  static const auto potential = load_refractory10(builtin_text(), "builtin");
  return *potential;
}

Json builtin_cases(const char* group) {
  return Json::parse(read_file(test::fixture("refractory10_reference_cases.json")))[group];
}

elastic::Measurement measured(const Structure& cell, const elastic::Options& options = {}) {
  PotentialRelaxer relaxer(builtin());
  return *elastic::measure(cell, options, relaxer);
}

TEST(Refractory10, MatchesTheReferenceCases) {
  for (const Json& expected : builtin_cases("cases"))
    test::expect_case(builtin(), expected, 1e-6, 1e-6);
}

TEST(Refractory10, ForcesAndStressAreDerivativesOfTheEnergy) {
  Random random(1);
  for (const double volume_A3 : {9.0, 17.0, 30.0})
    test::expect_derivatives(
        builtin(), test::rattled(ideal_cell("CrHfMoNbReTaTiVWZr", 10, volume_A3), 0.2, random),
        1e-5, 1e-5);
}

TEST(Refractory10, EnergyIsTheSumOfItsTerms) {
  std::vector<double> coefficients;
  for (const std::string_view line : split_lines(builtin_text())) {
    if (!line.starts_with("pair") && !line.starts_with("site") && !line.starts_with("gate"))
      continue;
    for (const std::string_view word : split_words(line))
      if (const auto number = parse_number(word)) coefficients.push_back(*number);
  }
  coefficients.push_back(1);
  for (const Json& expected : builtin_cases("cases")) {
    const std::vector<double> terms = builtin().energy_terms(expected.get<Structure>());
    ASSERT_EQ(terms.size(), coefficients.size());
    EXPECT_NEAR(std::inner_product(terms.begin(), terms.end(), coefficients.begin(), 0.0),
                expected["energy"].get<double>(), 1e-6);
  }
}

TEST(Refractory10, AKeptNeighborListMissesNoBond) {
  Random random(2);
  crystal::Frame frame{ideal_cell("MoZr", 8, 24)};
  const auto evaluator = builtin().evaluator(frame.structure.symbols);
  for (int step = 0; step < 60; ++step) {
    frame.structure =
        test::rattled(frame.structure, 0.04, random).deformed(0.997 * Eigen::Matrix3d::Identity());
    evaluator->evaluate(frame);
    ASSERT_NEAR(frame.energy_eV, builtin().evaluate(frame.structure).energy_eV, 1e-9);
  }
}

TEST(Refractory10, NamesWhatIsWrongWithItsInput) {
  const auto damaged = [](const std::string& from, const std::string& to) {
    std::string text(builtin_text());
    text.replace(text.find(from), from.size(), to);
    return message_of([&] { load_refractory10(text, "x.pot"); });
  };
  EXPECT_THAT(damaged("refractory10 1", "refractory10 2"), HasSubstr("x.pot:2: expected 'format"));
  EXPECT_THAT(damaged("1.2341", "1,2341"), HasSubstr("x.pot:3: '1,2341' is not a number"));
  EXPECT_THAT(damaged("channel 7", "channel 9"), HasSubstr("from 1 to 8"));
  EXPECT_THAT(damaged("pair Cr Mo", "pair Hf Cr"), HasSubstr("repeated record"));
  EXPECT_THAT(damaged("site W", "site Fe"), HasSubstr("Fe has no 'element' record"));
  EXPECT_THAT(message_of([] { load_refractory10(builtin_text().substr(0, 50000), "x"); }),
              HasSubstr("fields"));
  EXPECT_THAT(message_of([] { builtin().require({"W", "Fe"}); }), HasSubstr("lacks Fe"));
  Structure twice = test::b2_cell("W", "W", 3.2);
  twice.positions.setZero();
  EXPECT_THAT(message_of<Failure>([&] { builtin().evaluate(twice); }), HasSubstr("coincide"));
}

TEST(Relaxer, MovesOnlyWhatIsFree) {
  Random random(3);
  const Structure start = test::rattled(ideal_cell("Mo3Zr", 16, 15), 0.1, random);
  const auto relaxed = [&](Freedom free) {
    return PotentialRelaxer(builtin()).relax({"", start, free})->frame;
  };
  EXPECT_EQ(relaxed(Freedom::nothing).structure.positions, start.positions);
  EXPECT_EQ(relaxed(Freedom::ions).structure.cell, start.cell);
  EXPECT_LT(relaxed(Freedom::ions).forces.cwiseAbs().maxCoeff(), 1e-3);
  const crystal::Frame held = relaxed(Freedom::volume);
  EXPECT_TRUE(held.structure.cell.normalized().isApprox(start.cell.normalized()));
  EXPECT_NEAR(held.stress.head<3>().mean(), 0, 5e-3);
  EXPECT_LT(relaxed(Freedom::cell).stress.cwiseAbs().maxCoeff(), 0.02);
  PotentialRelaxer hurried(builtin(), {.max_evaluations = 3});
  EXPECT_THAT(message_of<Failure>([&] { hurried.relax({"x", start}); }),
              HasSubstr("after 3 evaluations"));
}

TEST(Relaxer, ConvergesFromBadStarts) {
  Random random(4);
  const Structure ideal = ideal_cell("CrHfTiW", 12, 17);
  for (int trial = 0; trial < 40; ++trial) {
    const Structure start = test::rattled(ideal, random.uniform(0, 0.5), random)
                                .deformed(random.uniform(0.75, 1.1) * Eigen::Matrix3d::Identity());
    const auto relaxed = PotentialRelaxer(builtin()).relax(
        {"", start, trial % 2 == 0 ? Freedom::volume : Freedom::cell});
    EXPECT_NEAR(relaxed->frame.structure.volume() / 12, 17, 2);
  }
}

TEST(Measure, MatchesTheReferenceConstants) {
  for (const Json& expected : builtin_cases("elastic_cases")) {
    SCOPED_TRACE(expected["name"].get<std::string>());
    const Json row = elastic::export_fields(measured(expected.get<Structure>()));
    EXPECT_NEAR(std::cbrt(2 * row["volume_A3_per_atom"].get<double>()), expected["a"], 1e-3);
    EXPECT_NEAR(row["energy_eV_per_atom"], expected["energy_per_atom"], 1e-4);
    EXPECT_NEAR(row["rms_displacement_A"], expected["rms_displacement"], 1e-3);
    for (const std::string name : {"C11", "C12", "C44"})
      EXPECT_NEAR(row[name + "_GPa"], expected[name], 1) << name;
  }
}

int relaxations_for(const Structure& cell, const elastic::Options& options) {
  struct Counting final : PotentialRelaxer {
    using PotentialRelaxer::PotentialRelaxer;
    std::optional<crystal::Relaxed> relax(const crystal::Request& request) override {
      ++count;
      return PotentialRelaxer::relax(request);
    }
    int count = 0;
  } relaxer(builtin());
  elastic::measure(cell, options, relaxer);
  return relaxer.count;
}

TEST(Measure, SymmetrySavesStrainsAndChangesNothing) {
  EXPECT_EQ(relaxations_for(ideal_cell("W", 1, 16), {}), 4);
  EXPECT_EQ(relaxations_for(test::b2_cell("Mo", "Nb", 3.2), {}), 4);
  EXPECT_EQ(relaxations_for(ideal_cell("W", 1, 16), {.use_symmetry = false}), 13);
  for (const Structure& cell :
       {ideal_cell("W", 1, 16), test::b2_cell("Mo", "Nb", 3.2), ideal_cell("MoTa", 8, 17),
        ideal_cell("Mo3Nb", 16, 17), ideal_cell("Re", 2, 15, crystal::Lattice::hcp)}) {
    const elastic::Measurement reduced = measured(cell);
    const elastic::Measurement full = measured(cell, {.use_symmetry = false});
    EXPECT_LT((reduced.fit.tensor - full.fit.tensor).cwiseAbs().maxCoeff(), 0.2);
    EXPECT_LE(reduced.evaluations, full.evaluations);
  }
}

TEST(Measure, ATurnedAndRenumberedCellGivesTheSameRow) {
  Random random(5);
  const Structure cell = ideal_cell("MoNbTaV", 16, 16);
  const Json expected = elastic::export_fields(measured(cell));
  for (int trial = 0; trial < 4; ++trial) {
    Structure other = cell.deformed(test::random_rotation(random));
    other.cell.row(0).swap(other.cell.row(1 + trial % 2));
    std::ranges::reverse(other.symbols);
    other.positions.colwise().reverseInPlace();
    const Json row = elastic::export_fields(measured(other));
    for (const char* name : {"C11_GPa", "C12_GPa", "C44_GPa", "G_GPa", "Hv_GPa"})
      EXPECT_NEAR(row[name], expected[name], 0.05) << name;
  }
}

TEST(Dynamics, ConservesEnergyWithoutAThermostat) {
  test::expect_conservation(builtin(), ideal_cell("MoNb", 16, 17),
                            Eigen::VectorXd::Constant(16, 94), 1000);
}

TEST(Dynamics, TheThermostatGivesEachDegreeOfFreedomHalfKT) {
  const Eigen::VectorXd masses_amu = Eigen::VectorXd::LinSpaced(16, 50, 180);
  Motion motion{{ideal_cell("MoNb", 16, 17)}};
  double mean_eV = 0;
  constexpr int kSamples = 200;
  for (std::uint64_t n = 0; n < kSamples; ++n) {
    motion = run_dynamics(builtin(), motion.frame.structure, motion.velocities, masses_amu,
                          {20, 3, 900, 900, 0.03, n});
    mean_eV += test::kinetic_energy_eV(motion.velocities, masses_amu) / kSamples;
  }
  EXPECT_NEAR(2 * mean_eV / (45 * units::kBoltzmannEvPerK), 900, 50);
}

}  // namespace
}  // namespace hteflow::atomistic
