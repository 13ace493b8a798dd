// Single runs of the stand-in for VASP, which is built beside this program.

#include "hteflow/base/process.hpp"
#include "hteflow/codes/vasp/poscar.hpp"
#include "hteflow/codes/vasp/program.hpp"
#include "support/support.hpp"

namespace hteflow::codes {
namespace {

class RunTest : public testing::Test {
 protected:
  RunTest() {
    for (const char* label : {"Mo_sv", "Ti_sv"}) {
      root_.write(fmt::format("POTCAR.{}", label),
                  fmt::format("LEXCH = PE\nTITEL = PAW_PBE {} 01Jan2000\nPOMASS = 90; ZVAL   = "
                              "12\nENMAX = 250\nEnd of Dataset\n",
                              label));
    }
    steer({});
  }

  /// Sets variables for the stand-in.
  void steer(std::vector<std::string> command) {
    command.insert(command.begin(), "env");
    command.push_back((own_executable().parent_path() / "standin_vasp").string());
    settings_.restore({{"vasp.potcars", root_.path().string()}, {"vasp.command", command}});
  }

  /// Four atoms off their sites, with the elements in turn.
  static crystal::Structure mixed_cell() {
    crystal::Structure cell{Eigen::Vector3d(6.4, 3.2, 3.2).asDiagonal(),
                            {"Ti", "Mo", "Ti", "Mo"},
                            crystal::Vectors(4, 3)};
    cell.positions << 0, 0, 0, 1.8, 1.6, 1.6, 3.2, 0, 0, 4.8, 1.6, 1.6;
    return cell;
  }

  Deck melt(int steps) const {
    Deck deck = program_->deck(Job::dynamics, mixed_cell());
    deck.tags.merge(
        Tags{{"NSW", std::to_string(steps)}, {"POTIM", "1"}, {"TEBEG", "1000"}, {"TEEND", "0"}});
    return deck;
  }

  Site site(const std::string& name) const {
    fs::create_directory(root_.path() / name);
    return {.folder = root_.path() / name};
  }

  test::TempDir root_;
  Settings settings_{vasp::keys()};
  std::unique_ptr<Program> program_ = vasp::make_program(settings_, Material::metal);
};

TEST_F(RunTest, AtomsAreGroupedForTheProgramAndComeBackInTheirOrder) {
  const Site place = site("a");
  const crystal::Frame frame =
      *run(*program_, program_->deck(Job::point, mixed_cell()), place).verdict.frame;
  EXPECT_EQ(read_file(place.folder / "POTCAR.spec"), "Ti_sv\nMo_sv\n");
  EXPECT_EQ(frame.structure.symbols, mixed_cell().symbols);
  EXPECT_LT((frame.structure.positions - mixed_cell().positions).norm(), 1e-4);
  EXPECT_LT(frame.forces(1, 0), -0.5) << "the atom that is off its site is pushed back";
}

TEST_F(RunTest, AStopcarEndsTheRunInTimeAndItsWorkIsKept) {
  steer({"STANDIN_SECONDS=0.1", "STANDIN_STRIDE=0.001"});
  Site place = site("a");
  place.seconds_left = 4;
  const Deck deck = program_->deck(Job::ions, mixed_cell());
  const Verdict verdict = run(*program_, deck, place).verdict;
  EXPECT_EQ(read_output(place.folder / "OUTCAR.gz")->status, Status::stopped);
  EXPECT_FALSE(fs::exists(place.folder / "STOPCAR"));
  const Repair next = repair(deck, verdict, program_->repairs());
  EXPECT_EQ(next.summary, "time_limit: resumed");
  EXPECT_LT(next.deck.structure.positions(1, 0), 1.799);
}

TEST_F(RunTest, ARunThatCannotBeResumedIsKilledInTimeToSaySo) {
  steer({"STANDIN_SECONDS=30"});
  Site place = site("a");
  place.seconds_left = 1;
  const Verdict verdict = run(*program_, program_->deck(Job::tensor, mixed_cell()), place).verdict;
  EXPECT_THAT(verdict.symptoms, testing::ElementsAre("too_slow"));
}

TEST_F(RunTest, DynamicsGoesOnThroughSeveralKilledAttempts) {
  steer({"STANDIN_FAULTS=killed"});
  Site place = site("a");
  run(*program_, melt(20), place);
  for (const char* name : {"b", "c"}) {
    const fs::path previous = place.folder;
    place = site(name);
    place.previous_folder = previous;
    if (*name == 'c') steer({});
    const Verdict verdict = run(*program_, melt(20), place).verdict;
    EXPECT_EQ(verdict.checkpoint->steps, *name == 'c' ? 20 : 2);
    EXPECT_EQ(vasp::parse_poscar(read_file(place.folder / "POSCAR"), name).velocities,
              vasp::parse_poscar(read_file(previous / "CONTCAR"), name).velocities);
  }
  const Tags incar = parse_tags(read_file(place.folder / "INCAR"), "INCAR");
  EXPECT_EQ(incar.at("NSW"), "18");
  EXPECT_EQ(incar.at("TEBEG"), "900");
}

TEST_F(RunTest, HalfAContcarIsNoCheckpoint) {
  steer({"STANDIN_FAULTS=torn_contcar"});
  const Verdict verdict =
      run(*program_, program_->deck(Job::ions, mixed_cell()), site("a")).verdict;
  EXPECT_THAT(verdict.symptoms, testing::ElementsAre("killed"));
  EXPECT_FALSE(verdict.checkpoint);
}

TEST_F(RunTest, OxidesGetGaussianSmearingAndTrivalentLanthanides) {
  settings_.restore({{"vasp.potcars", nullptr}});
  const auto program = vasp::make_program(settings_, Material::oxide);
  EXPECT_THAT(program->potential_names({"Ce", "Eu", "Yb", "Gd", "Sn", "O"}),
              testing::ElementsAre("Ce_3", "Eu_3", "Yb_3", "Gd_3", "Sn_d", "O"));
  EXPECT_EQ(program->tags(Job::dynamics, {}).at("ISMEAR"), "0");
  EXPECT_FALSE(program->low_cutoff({"O"}));
}

}  // namespace
}  // namespace hteflow::codes
