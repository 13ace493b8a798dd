// Single runs of the stand-in for VASP, which is built beside this program.

#include "hteflow/base/process.hpp"
#include "hteflow/base/text.hpp"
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
    Deck deck = program_->deck(RunKind::dynamics, mixed_cell());
    deck.tags.merge(
        Tags{{"NSW", std::to_string(steps)}, {"POTIM", "1"}, {"TEBEG", "1000"}, {"TEEND", "0"}});
    return deck;
  }

  RunContext context(const std::string& name) const {
    fs::create_directory(root_.path() / name);
    return {.folder = root_.path() / name};
  }

  std::string cause_of_failure(const Deck& deck, const RunContext& place) const {
    try {
      run(*program_, deck, place);
    } catch (const Failure& failure) {
      return failure.cause();
    }
    return "no failure";
  }

  test::TempDir root_;
  Settings settings_{vasp::keys()};
  std::unique_ptr<Program> program_ = vasp::make_program(settings_, Material::metal);
};

TEST_F(RunTest, AtomsAreGroupedForTheProgramAndComeBackInTheirOrder) {
  const RunContext place = context("a");
  const crystal::Frame frame =
      *run(*program_, program_->deck(RunKind::point, mixed_cell()), place).diagnosis.frame;
  EXPECT_EQ(read_file(place.folder / "POTCAR.spec"), "Ti_sv\nMo_sv\n");
  EXPECT_EQ(frame.structure.symbols, mixed_cell().symbols);
  EXPECT_LT((frame.structure.positions - mixed_cell().positions).norm(), 1e-4);
  EXPECT_LT(frame.forces(1, 0), -0.5) << "the atom that is off its site is pushed back";
}

TEST_F(RunTest, AStopcarEndsTheRunInTimeAndItsWorkIsKept) {
  steer({"STANDIN_SECONDS=0.1", "STANDIN_STRIDE=0.001"});
  RunContext place = context("a");
  place.seconds_left = 4;
  const Deck deck = program_->deck(RunKind::ions, mixed_cell());
  const Diagnosis diagnosis = run(*program_, deck, place).diagnosis;
  EXPECT_EQ(read_output(place.folder / "OUTCAR.gz")->status, Status::stopped);
  EXPECT_FALSE(fs::exists(place.folder / "STOPCAR"));
  const Repair next = repair(deck, diagnosis, program_->repairs());
  EXPECT_EQ(next.summary, "time_limit: resumed");
  EXPECT_LT(next.deck.structure.positions(1, 0), 1.799);
}

TEST_F(RunTest, ARunThatCannotBeResumedIsKilledInTimeToSaySo) {
  steer({"STANDIN_SECONDS=30"});
  RunContext place = context("a");
  place.seconds_left = 1;
  EXPECT_EQ(cause_of_failure(program_->deck(RunKind::tensor, mixed_cell()), place), "too_slow");
}

TEST_F(RunTest, DynamicsGoesOnThroughSeveralKilledAttempts) {
  steer({"STANDIN_FAULTS=killed"});
  RunContext place = context("a");
  run(*program_, melt(20), place);
  for (const char* name : {"b", "c"}) {
    const fs::path previous = place.folder;
    place = context(name);
    place.previous_folder = previous;
    if (*name == 'c') steer({});
    const Diagnosis diagnosis = run(*program_, melt(20), place).diagnosis;
    EXPECT_EQ(diagnosis.checkpoint->steps, *name == 'c' ? 20 : 2);
    EXPECT_EQ(vasp::parse_poscar(read_file(place.folder / "POSCAR"), name).velocities,
              vasp::parse_poscar(read_file(previous / "CONTCAR"), name).velocities);
  }
  const Tags incar = parse_tags(read_file(place.folder / "INCAR"), "INCAR");
  EXPECT_EQ(incar.at("NSW"), "18");
  EXPECT_EQ(incar.at("TEBEG"), "900");
}

TEST_F(RunTest, TheLastWordsOfADyingProgramNameTheCause) {
  const Deck deck = program_->deck(RunKind::point, mixed_cell());
  const auto dying = [&](const std::string& script) {
    settings_.restore({{"vasp.command", {"sh", "-c", script}}});
    return context(digest(script));
  };
  const Diagnosis crash =
      run(*program_, deck,
          dying(
              "echo 'forrtl: severe (174): SIGSEGV, segmentation fault occurred' >&2; seq 30 >&2"))
          .diagnosis;
  EXPECT_THAT(crash.symptoms, testing::ElementsAre("segfault"));
  EXPECT_THAT(crash.detail, testing::HasSubstr("SIGSEGV"));
  EXPECT_THAT(run(*program_, deck, dying("kill -SEGV $$")).diagnosis.symptoms,
              testing::ElementsAre("segfault"));
  EXPECT_EQ(cause_of_failure(deck, dying("echo 'forrtl: No space left on device' >&2")),
            "disk_full");
  EXPECT_EQ(
      cause_of_failure(deck, dying("echo 'slurmstepd: error: Detected 1 oom-kill event(s)' >&2")),
      "out_of_memory");
}

TEST_F(RunTest, TheProgramGetsTheLargestStackAndAPrivatePotcar) {
  settings_.restore(
      {{"vasp.command",
        {"sh", "-c", "{ ulimit -s; ulimit -Hs; stat -c %a POTCAR; echo $OMP_STACKSIZE; } >seen"}}});
  const RunContext place = context("a");
  cause_of_failure(program_->deck(RunKind::point, mixed_cell()), place);
  const std::string seen = read_file(place.folder / "seen");
  const auto words = split_words(seen);
  EXPECT_THAT(words, testing::ElementsAre(words.at(1), testing::_, "600", "512m"));
}

TEST_F(RunTest, ALibraryThatIsAwayIsTheSitesFault) {
  const Deck deck = program_->deck(RunKind::point, mixed_cell());
  fs::remove(root_.path() / "POTCAR.Mo_sv");
  EXPECT_EQ(cause_of_failure(deck, context("a")), "launch");
}

TEST_F(RunTest, KparAndNcoreDivideTheRanksUnlessTheUserHasSetThem) {
  Deck deck = program_->deck(RunKind::point, mixed_cell());
  const auto incar = [&](int ranks) {
    program_->write(deck, {.folder = root_.path(), .dry_run = true, .ranks = ranks});
    return parse_tags(read_file(root_.path() / "INCAR"), "INCAR");
  };
  for (const int ranks : {2, 7, 16, 36, 48, 128}) {
    const Tags tags = incar(ranks);
    EXPECT_EQ(ranks % (std::stoi(tags.at("KPAR")) * std::stoi(tags.at("NCORE"))), 0);
  }
  EXPECT_EQ(incar(16).at("KPAR"), "8");
  EXPECT_FALSE(incar(0).contains("KPAR"));
  settings_.restore({{"vasp.incar", {{"NCORE", "4"}}}, {"vasp.command_gamma", {"vasp_gam"}}});
  EXPECT_EQ(incar(16).at("KPAR") + incar(16).at("NCORE"), "44");
  EXPECT_NE(program_->command(deck, {}).front(), "vasp_gam");
  deck.mesh = {};
  EXPECT_EQ(incar(16).at("KPAR"), "1");
  EXPECT_EQ(program_->command(deck, {}).front(), "vasp_gam");
}

TEST_F(RunTest, TheEstimateCountsElectronsAndSpin) {
  settings_.restore({{"vasp.potcars", nullptr}});
  const auto cost = [&](const char* element, const char* spins) {
    Tags tags = program_->tags(RunKind::point, {});
    tags["ISPIN"] = spins;
    return estimate_core_seconds(
        RunKind::point, program_->workload(std::vector<std::string>(16, element), tags, 100));
  };
  EXPECT_DOUBLE_EQ(cost("W", "2"), 2 * cost("W", "1"));
  EXPECT_GT(cost("W", "1"), 2 * cost("Re", "1")) << "14 electrons against 7";
}

TEST_F(RunTest, HalfAContcarIsNoCheckpoint) {
  steer({"STANDIN_FAULTS=torn_contcar"});
  const Diagnosis diagnosis =
      run(*program_, program_->deck(RunKind::ions, mixed_cell()), context("a")).diagnosis;
  EXPECT_THAT(diagnosis.symptoms, testing::ElementsAre("killed"));
  EXPECT_FALSE(diagnosis.checkpoint);
}

TEST_F(RunTest, OxidesGetGaussianSmearingAndTrivalentLanthanides) {
  settings_.restore({{"vasp.potcars", nullptr}});
  const auto program = vasp::make_program(settings_, Material::oxide);
  EXPECT_THAT(program->potential_names({"Ce", "Eu", "Yb", "Gd", "Sn", "O"}),
              testing::ElementsAre("Ce_3", "Eu_3", "Yb_3", "Gd_3", "Sn_d", "O"));
  EXPECT_EQ(program->tags(RunKind::dynamics, {}).at("ISMEAR"), "0");
  EXPECT_FALSE(program->low_cutoff({"O"}));
}

}  // namespace
}  // namespace hteflow::codes
