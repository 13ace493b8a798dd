#include "hteflow/codes/series.hpp"

#include <map>

#include "hteflow/codes/vasp/program.hpp"
#include "hteflow/elastic/protocol.hpp"
#include "support/support.hpp"

namespace hteflow::codes {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

crystal::Structure b2_cell(double a) {
  crystal::Structure cell{
      a * Eigen::Matrix3d::Identity(), {"Mo", "W"}, crystal::Vectors::Zero(2, 3)};
  cell.positions.row(1).setConstant(a / 2);
  return cell;
}

/// The summaries of all repairs that a symptom gets if it never goes away.
std::vector<std::string> ladder(const std::string& symptom, Tags tags, RunKind kind = RunKind::ions,
                                bool amendable = true, int edition = vasp::kRulesEdition) {
  Deck deck{.kind = kind,
            .structure = b2_cell(3.2),
            .tags = std::move(tags),
            .mesh = {{2, 3, 3}},
            .amendable = amendable};
  const Diagnosis diagnosis{.symptoms = {symptom},
                            .facts = {{"bands", 40},
                                      {"electrons", 80},
                                      {"cores", 4},
                                      {"pools", 1},
                                      {"entropy_eV_per_atom", 4e-3}}};
  std::vector<std::string> summaries;
  try {
    while (true) {
      Repair next = repair(deck, diagnosis, vasp::repair_table(8, edition));
      summaries.push_back(next.summary.substr(symptom.size() + 2) +
                          (next.amends ? " (all runs)" : ""));
      deck = std::move(next.deck);
    }
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.cause(), symptom);
  }
  return summaries;
}

TEST(Repairs, EachLadderIsClimbedInOrder) {
  EXPECT_THAT(ladder("zbrent", {{"EDIFF", "1e-05"}, {"IBRION", "2"}}),
              ElementsAre("EDIFF 1e-05 -> 1e-06, NELMIN unset -> 8", "EDIFF 1e-06 -> 1e-07",
                          "EDIFF 1e-07 -> 1e-08", "IBRION 2 -> 1"));
  EXPECT_THAT(ladder("scf_unconverged", {{"ALGO", "VeryFast"}}),
              ElementsAre("ALGO VeryFast -> Fast", "ALGO Fast -> Normal",
                          "ALGO Normal -> All, ISEARCH unset -> 1",
                          "ALGO All -> Normal, AMIX unset -> 0.1, BMIX unset -> 0.01",
                          "AMIN unset -> 0.01, BMIX 0.01 -> 3"));
  EXPECT_EQ(ladder("scf_unconverged", {{"ISPIN", "2"}}).back(),
            "AMIX_MAG unset -> 0.8, BMIX 3 -> 0.001, BMIX_MAG unset -> 0.001");
  EXPECT_EQ(ladder("grad_not_orth", {{"ALGO", "All"}}).front(), "ALGO All -> Fast");
  EXPECT_THAT(ladder("eddiag", {{"ALGO", "fast"}}),
              ElementsAre("ALGO fast -> Normal", "ALGO Normal -> All, ISEARCH unset -> 1"));
  EXPECT_THAT(
      ladder("brmix", {}),
      ElementsAre("IMIX unset -> 1", "mesh 2x3x3 -> 2x3x3 shifted (all runs)", "ISYM unset -> 0"));
  EXPECT_THAT(ladder("brions", {{"IBRION", "1"}}),
              ElementsAre("POTIM unset -> 0.6", "IBRION 1 -> 2, POTIM 0.6 -> 0.5"));
  EXPECT_THAT(ladder("posmap", {}), ElementsAre("SYMPREC unset -> 1e-06", "ISYM unset -> 0"));
  EXPECT_THAT(ladder("dentet", {{"ISMEAR", "-5"}}),
              ElementsAre("mesh 2x3x3 -> 4x4x4 (all runs)",
                          "ISMEAR -5 -> 0, SIGMA unset -> 0.05 (all runs)"));
  EXPECT_EQ(ladder("too_few_bands", {}).front(), "NBANDS unset -> 44");
  EXPECT_EQ(ladder("nbands_not_sufficient", {}).front(), "NBANDS unset -> 48");
  EXPECT_EQ(ladder("large_entropy", {{"SIGMA", "0.2"}}).front(), "SIGMA 0.2 -> 0.08 (all runs)");
  EXPECT_THAT(ladder("read_error", {}), ElementsAre());
}

TEST(Repairs, NeverChangeWhatARunMeans) {
  EXPECT_EQ(ladder("zpotrf", {}, RunKind::cell).front(), "cell enlarged");
  EXPECT_THAT(ladder("zpotrf", {}, RunKind::ions), testing::Not(Contains("cell enlarged")));
  EXPECT_THAT(ladder("zpotrf", {{"POTIM", "0.015"}}, RunKind::tensor),
              testing::Each(testing::Not(HasSubstr("POTIM"))));
  EXPECT_THAT(ladder("brmix", {}, RunKind::ions, false),
              ElementsAre("IMIX unset -> 1", "ISYM unset -> 0"));
}

TEST(Repairs, TheFirstEditionAsksForTheDecksThatItAlwaysDid) {
  const auto first = [](const char* symptom) {
    return ladder(symptom, {}, RunKind::point, true, 1);
  };
  EXPECT_THAT(first("scf_unconverged"),
              ElementsAre("ALGO unset -> All", "AMIX unset -> 0.1, BMIX unset -> 0.01",
                          "AMIN unset -> 0.01, BMIX 0.01 -> 3"));
  EXPECT_THAT(first("eddiag"), ElementsAre("ALGO unset -> Exact"));
  EXPECT_THAT(first("edddav"), ElementsAre("ALGO unset -> All"));
  EXPECT_THAT(first("bravais"), ElementsAre("SYMPREC unset -> 0.0001", "ISYM unset -> 0"));
}

TEST(Repairs, WhatCanStrikeADefaultSinglePointHasARung) {
  const Tags usual = {
      {"ALGO", "Normal"}, {"ISYM", "0"}, {"LREAL", ".FALSE."}, {"PREC", "Accurate"}};
  for (const char* symptom :
       {"edddav", "eddrmm", "eddiag", "grad_not_orth", "pssyevx", "subspacematrix", "brmix",
        "zpotrf", "fexcf", "ksymm", "bravais", "scf_unconverged", "positive_energy"})
    EXPECT_FALSE(ladder(symptom, usual, RunKind::point).empty()) << symptom;
}

TEST(Repairs, AllEndWithinTheirCap) {
  for (const Rule& rule : vasp::repair_table(8).rules)
    EXPECT_LE(std::ssize(ladder(rule.symptom, {{"ALGO", "VeryFast"}})), rule.cap) << rule.symptom;
}

TEST(Repairs, ResumedDynamicsKeepsItsPlaceOnTheRamp) {
  Deck deck{.kind = RunKind::dynamics,
            .tags = {{"NSW", "100"}, {"TEBEG", "5000"}, {"TEEND", "1000"}}};
  resume(deck, {b2_cell(3), crystal::Vectors::Ones(2, 3), 25});
  EXPECT_EQ(deck.tags, (Tags{{"NSW", "75"}, {"TEBEG", "4000"}, {"TEEND", "1000"}}));
  EXPECT_EQ(deck.velocities.rows(), 2);
}

TEST(Meshes, FollowTheDensityAndTheShape) {
  crystal::Structure cell = b2_cell(3.2);
  EXPECT_EQ(mesh_for(cell, 2000).str(), "10x10x10");
  cell.cell(2, 2) *= 8;
  EXPECT_EQ(mesh_for(cell, 1024).str(), "16x16x2");
}

/// A campaign in small: a linear solid answers the decks, when the test lets it.
class SeriesTest : public testing::Test {
 protected:
  static constexpr double kLatticeA = 3.2;

  std::optional<Json> replay() {
    asked_.clear();
    Series series(*program_,
                  [this](const Deck& deck, const std::string& label) -> std::optional<Diagnosis> {
                    asked_[label] = deck;
                    const auto done = finished_.find(fingerprint(deck));
                    return done == finished_.end() ? std::nullopt
                                                   : std::optional(done->second.get<Diagnosis>());
                  });
    std::optional<elastic::Measurement> measurement;
    series.with_one_method(b2_cell(3.25), [&] {
      measurement = elastic::measure(b2_cell(3.25),
                                     {.free_shape = free_shape_, .use_symmetry = false}, series);
    });
    if (!measurement) return std::nullopt;
    Json row = elastic::export_fields(*measurement);
    add_series_columns(row, series.record(b2_cell(3.25)));
    return row;
  }

  void finish(const std::string& label) {
    const Deck& deck = asked_.at(label);
    Diagnosis diagnosis{.evaluations = 1, .basis_volume_A3 = deck.structure.volume()};
    crystal::Frame frame{deck.kind == RunKind::cell ? b2_cell(kLatticeA) : deck.structure, -20,
                         crystal::Vectors::Zero(2, 3)};
    crystal::Voigt strain =
        crystal::to_voigt(frame.structure.cell / kLatticeA - Eigen::Matrix3d::Identity());
    strain.tail<3>() *= 2;
    frame.stress = elastic::cubic_tensor({400, 150, 100}) * strain;
    diagnosis.frame = frame;
    if (faults_.contains(label)) diagnosis.symptoms = {faults_.at(label)};
    diagnosis.facts["entropy_eV_per_atom"] = 4e-3;
    finished_.try_emplace(fingerprint(deck), diagnosis);
  }

  Json complete() {
    while (true) {
      if (const auto row = replay()) return *row;
      for (const auto& [label, deck] : asked_) finish(label);
    }
  }

  void finish_reference() {
    for (replay(); !asked_.contains("xx-plus"); replay())
      for (const auto& [label, deck] : asked_) finish(label);
  }

  static Settings defaults() {
    Settings settings(vasp::keys());
    settings.restore({{"vasp.potcars", nullptr}});
    return settings;
  }

  Settings settings_ = defaults();
  std::unique_ptr<Program> program_ = vasp::make_program(settings_, Material::metal);
  bool free_shape_ = true;
  std::map<std::string, std::string> faults_;
  std::map<std::string, Deck> asked_;
  std::map<std::string, Json> finished_;
};

TEST_F(SeriesTest, RelaxesTwiceAndStrainsTwelveTimesOnOneMesh) {
  const Json row = complete();
  EXPECT_EQ(asked_.size(), 14);
  EXPECT_TRUE(asked_.contains("reference-pass2"));
  for (const auto& [label, deck] : asked_) EXPECT_EQ(deck.mesh.str(), "15x15x15") << label;
  EXPECT_NEAR(row["C11_GPa"].get<double>(), 400, 0.5);
  EXPECT_NEAR(row["C44_GPa"].get<double>(), 100, 0.5);
}

TEST_F(SeriesTest, FindsTheVolumeFromFixedCells) {
  free_shape_ = false;
  const Json row = complete();
  for (const auto& [label, deck] : asked_) EXPECT_EQ(deck.tags.at("ISIF"), "2") << label;
  EXPECT_NEAR(row["volume_A3_per_atom"].get<double>(), std::pow(kLatticeA, 3) / 2, 0.005);
  EXPECT_LE(asked_.size(), 12 + 4);
}

TEST_F(SeriesTest, ANewSmearingRedoesEveryRun) {
  faults_ = {{"zz-minus", "large_entropy"}};
  const Json row = complete();
  EXPECT_EQ(std::ranges::count_if(
                asked_, [](const auto& run) { return run.second.tags.at("SIGMA") == "0.04"; }),
            14);
  EXPECT_THAT(row["flags"].get<std::vector<std::string>>(), Contains("settings_repaired"));
  EXPECT_EQ(row["repairs"], Json::array({"zz-minus large_entropy: SIGMA 0.1 -> 0.04"}));
}

TEST_F(SeriesTest, TheOrderInWhichRunsEndDoesNotChooseTheSettings) {
  faults_ = {{"xx-plus", "tet"}, {"zz-minus", "large_entropy"}};
  finish_reference();
  finish("zz-minus");
  EXPECT_FALSE(replay());
  EXPECT_FALSE(asked_.contains("set2-reference"));
  EXPECT_THAT(complete()["repairs"].get<std::vector<std::string>>(),
              ElementsAre(HasSubstr("xx-plus tet")));
}

TEST_F(SeriesTest, ALostStrainIsAFailureAndNeverAFit) {
  faults_ = {{"xy-minus", "kblowup"}};
  EXPECT_THAT(test::message_of<Failure>([&] { complete(); }), HasSubstr("kblowup"));
}

}  // namespace
}  // namespace hteflow::codes
