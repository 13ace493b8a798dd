#include <cmath>

#include "hteflow/base/random.hpp"
#include "hteflow/calphad/equilibrium.hpp"
#include "hteflow/calphad/survey.hpp"
#include "hteflow/calphad/transitions.hpp"
#include "support/support.hpp"

namespace hteflow::calphad {
namespace {

using chem::Composition;

constexpr double kGasR = 8.3145;

Database model_system(const std::string& statements) {
  return {"ELEMENT MO X 1 0 0 ! ELEMENT NB X 1 0 0 !\n" + statements, "model.tdb"};
}

/// Both metals melt at 3000 K into an ideal liquid.
const std::string kLiquidAndBcc =
    "PHASE LIQUID % 1 1 ! CONST LIQUID :MO,NB: ! PAR G(LIQUID,*),, 30000-10*T;,,N !\n"
    "PHASE BCC_A2 % 1 1 ! CONST BCC_A2 :MO,NB: !\n";

TEST(Solver, FindsTheGapOfARegularSolution) {
  const auto database = model_system(kLiquidAndBcc + "PAR L(BCC_A2,MO,NB),, 20000;,,N !");
  const auto found = Solver(database, Composition::parse("Mo2Nb")).at(900);
  ASSERT_EQ(found.phases.size(), 2);
  const double x = found.phases[0].composition[0];
  EXPECT_NEAR(kGasR * 900 * std::log(x / (1 - x)), 20000 * (2 * x - 1), 1e-3);
  EXPECT_NEAR(found.phases[1].composition[0], 1 - x, 1e-7);
  const auto transitions = find_transitions(database, Composition::parse("MoNb"));
  EXPECT_NEAR(*transitions.lowest_single_K, 20000 / (2 * kGasR), 2);
}

TEST(Solver, OrdersAtTheBraggWilliamsTemperature) {
  const Database database(read_file(test::fixture("calphad/ordering.tdb")), "ordering.tdb");
  const double critical_K = 10000 / kGasR;
  Solver solver(database, Composition::parse("MoNb"));
  const auto ordered = solver.at(1000).phases;
  ASSERT_EQ(ordered.size(), 1);
  EXPECT_EQ(ordered[0].name, "BCC_B2");
  const double order = std::abs(2 * ordered[0].sites[0].fraction - 1);
  EXPECT_GT(order, 0.5);
  EXPECT_NEAR(order, std::tanh(order * critical_K / 1000), 1e-6);
  EXPECT_EQ(solver.at(1250).phases.at(0).name, "BCC_A2");
  EXPECT_NEAR(*find_transitions(database, Composition::parse("MoNb")).lowest_single_bcc_K(),
              critical_K, 2);
}

TEST(Solver, SolvesALineCompoundAtItsOwnComposition) {
  const auto database = model_system(
      kLiquidAndBcc + "PHASE LINE % 2 2 1 ! CONST LINE :MO:NB: ! PAR G(LINE,MO:NB),, -90000;,,N !");
  const auto found = Solver(database, Composition::parse("Mo2Nb")).at(500);
  ASSERT_EQ(found.phases.size(), 1);
  EXPECT_NEAR(found.G_J_per_mol, -30000, 1e-3);
  EXPECT_THAT(test::message_of([&] {
                Solver(database.selecting({"LINE"}, {}), Composition::parse("MoNb")).at(500);
              }),
              testing::HasSubstr("no mixture of the selected phases"));
}

TEST(Solver, CertifiesNearlyPerfectCompounds) {
  for (const char* formula : {"Cr2Zr", "Cr3Hf", "Cr2NbZr", "HfMo2Ti", "ReVZr"}) {
    for (int T_K = 200; T_K <= 450; T_K += 10) {
      EXPECT_NO_THROW(Solver(Database::builtin(), Composition::parse(formula)).at(T_K)) << formula;
    }
  }
}

TEST(Solver, MeltsAndTransformsTheElementsWhereSgteDoes) {
  const std::map<std::string, double> melting_K = {
      {"Cr", 2180}, {"Hf", 2506}, {"Mo", 2896}, {"Nb", 2750}, {"Re", 3458},
      {"Ta", 3290}, {"Ti", 1941}, {"V", 2183},  {"W", 3695},  {"Zr", 2128}};
  for (const auto& [element, expected] : melting_K) {
    EXPECT_NEAR(*find_transitions(Database::builtin(), Composition::parse(element)).solidus_K,
                expected, 0.6);
  }
  EXPECT_NEAR(
      *find_transitions(Database::builtin(), Composition::parse("Ti")).lowest_single_bcc_K(), 1155,
      0.6);
}

TEST(Solver, AnswersDoNotDependOnThePathAndBalance) {
  Random random(5);
  std::vector<std::string> elements = {"Cr", "Hf", "Mo", "Nb", "Re", "Ta", "Ti", "V", "W", "Zr"};
  for (std::size_t trial = 0; trial < 45; ++trial) {
    random.shuffle(elements);
    std::vector<Composition::Part> parts;
    parts.reserve(elements.size());
    for (std::size_t e = 0; e < 2 + trial % 9; ++e) {
      parts.push_back(
          {elements[e], 1 + static_cast<std::int64_t>(random.below(trial % 2 == 0 ? 3 : 1000))});
    }
    const Composition alloy(parts);
    Solver wandering(Database::builtin(), alloy);
    for (int step = 0; step < 8; ++step) {
      const double T_K = random.uniform(200, 3500);
      const auto found = wandering.at(T_K);
      EXPECT_NEAR(found.G_J_per_mol, Solver(Database::builtin(), alloy).at(T_K).G_J_per_mol, 0.05)
          << alloy.formula() << " " << T_K;
      EXPECT_LE(found.phases.size(), alloy.size());
      for (std::size_t e = 0; e < alloy.size(); ++e) {
        double held = 0;
        for (const auto& phase : found.phases) held += phase.fraction * phase.composition[e];
        EXPECT_NEAR(held, alloy.fractions()[e], 1e-6);
      }
    }
  }
}

/// Runs a survey of an alloy that is BCC from 1000.3 K, and melts from 2000.3 to 2100.3 K.
Transitions survey_of(const Rule& rule, const std::function<bool(double)>& fails) {
  Survey survey(rule, {50, 4000, 1, 100});
  for (auto wanted = survey.wanted(); !wanted.empty(); wanted = survey.wanted()) {
    for (const double T_K : wanted) {
      Sample sample{T_K};
      if (T_K < 2100.3) sample.phases.push_back({"BCC_A2", Structure::bcc, 0.5});
      if (T_K < 1000.3) sample.phases.push_back({"BCC_A2", Structure::bcc, 0.5});
      if (T_K > 2000.3) sample.phases.push_back({"LIQUID", Structure::liquid, 0.5});
      fails(T_K) ? survey.add_failed(T_K) : survey.add(sample);
    }
  }
  return survey.transitions();
}

TEST(Survey, WorksAroundFailedPoints) {
  Random random(3);
  const Transitions found = survey_of({}, [&](double) { return random.uniform() < 0.25; });
  EXPECT_NEAR(*found.solidus_K, 2000.3, 0.51);
  EXPECT_NEAR(*found.liquidus_K, 2100.3, 0.51);
  EXPECT_NEAR(*found.lowest_single_bcc_K(), 1000.3, 0.51);
}

TEST(Survey, NeverGuessesAcrossAHole) {
  const auto hole = [](double from_K, double to_K) {
    return test::message_of<Failure>(
        [&] { survey_of({}, [&](double T_K) { return T_K > from_K && T_K < to_K; }); });
  };
  EXPECT_THAT(hole(1995, 2005), testing::HasSubstr("the solidus is unknown"));
  EXPECT_THAT(hole(1300, 1600), testing::HasSubstr("no equilibrium within 50 K"));
  EXPECT_EQ(hole(0, 600), "no exception");
}

TEST(Verdict, FollowsTheRule) {
  const auto verdict = [](const Rule& rule) {
    const Json stored = survey_of(rule, [](double) { return false; });
    return judge(stored.get<Transitions>(), Json(rule).get<Rule>());
  };
  EXPECT_TRUE(verdict({}).pass);
  EXPECT_EQ(verdict({Structure::fcc}).reason, "not single FCC before melting: BCC_A2");
  EXPECT_TRUE(verdict({Structure::bcc, Window{1001, 2000}}).pass);
  EXPECT_EQ(verdict({Structure::bcc, Window{1000, 1000}}).reason,
            "not single BCC at 1000 K: BCC_A2 + BCC_A2");
  EXPECT_FALSE(verdict({Structure::bcc, Window{1500, 2001}}).pass);
  EXPECT_THROW(judge(Transitions{}, {Structure::bcc, Window{900, 900}}), Failure);
}

TEST(Structure, ComesFromTheWholeName) {
  for (const char* name : {"BCC_A2", "A2_BCC", "BCC_B2#2", "BCC_4SL"})
    EXPECT_EQ(structure_named(name), Structure::bcc);
  for (const char* name : {"LIQUID#2", "LIQUID_RENB", "LIQUID2", "IONIC_LIQ", "OXIDE_LIQ"})
    EXPECT_EQ(structure_named(name), Structure::liquid) << name;
  for (const char* name : {"CBCC_A12", "D019_HCP", "BCC_4SL_D03", "DHCP", "RE24TI5_A12", "_"}) {
    EXPECT_EQ(structure_named(name), Structure::other) << name;
  }
}

}  // namespace
}  // namespace hteflow::calphad
