#include <cmath>

#include "hteflow/calphad/equilibrium.hpp"
#include "support/support.hpp"

namespace hteflow::calphad {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr double kR = 8.3145;

/// Five lines, so that a test's own statements start on line 6.
const std::string kHead =
    "ELEMENT VA VACUUM 0 0 0 !\nELEMENT MO BCC 1 0 0 ! ELEMENT NB BCC 1 0 0 !\n"
    "ELEMENT W BCC 1 0 0 !\nPHASE SOLID %X 1 1 !\nCONSTITUENT SOLID :MO,NB,W: !\n";

double gibbs_of(const std::string& text, const char* formula, double T_K = 1000) {
  return Solver(Database(text, "t.tdb"), chem::Composition::parse(formula)).at(T_K).G_J_per_mol;
}

double pure_gibbs(const std::string& ranges, double T_K = 1000) {
  return gibbs_of(kHead + "PAR G(SOLID,MO;0) " + ranges + " !", "Mo", T_K);
}

std::string fault_of(const std::string& statements, const char* formula = "MoNb") {
  return test::message_of([&] { gibbs_of(kHead + statements, formula); });
}

TEST(Tdb, EvaluatesFormulas) {
  EXPECT_NEAR(pure_gibbs("1 -2.5*T*LN(T)+1E+30*T**(-9)-.5E-3*T**2; 6000 N"),
              -2500 * std::log(1000) + 1000 - 500, 1e-6);
  EXPECT_NEAR(pure_gibbs(",, (T+24)**.5*EXP(1)/2+-3;,,N"), 16 * std::numbers::e - 3, 1e-6);
  EXPECT_NEAR(pure_gibbs("1 -T**2/(T-500)+2^3; 6000 N"), -1992, 1e-6);
  EXPECT_NEAR(pure_gibbs("1 RTLNP; 6000 N"), kR * 1000 * std::log(1.01325), 1e-6);
}

TEST(Tdb, ExtendsTheFirstAndLastRanges) {
  const std::string ranges = "298.15 -T; 1000 Y -2*T; 2000 N";
  EXPECT_NEAR(pure_gibbs(ranges, 100), -100, 1e-6);
  EXPECT_NEAR(pure_gibbs(ranges, 1001), -2002, 1e-6);
  EXPECT_NEAR(pure_gibbs(ranges, 3000), -6000, 1e-6);
}

TEST(Tdb, SortsConstituentsSoThatOddTermsKeepTheirSign) {
  const double expected =
      kR * 1000 * (0.75 * std::log(0.75) + 0.25 * std::log(0.25)) + 0.75 * 0.25 * 0.5 * 800;
  EXPECT_NEAR(gibbs_of(kHead + "PAR L(SOLID,MO,NB;1),, 800;,,N !", "Mo3Nb"), expected, 1e-6);
  EXPECT_NEAR(gibbs_of(kHead + "PAR L(SOLID,NB,MO;1),, 800;,,N !", "Mo3Nb"), expected, 1e-6);
}

TEST(Tdb, ALoneTernaryTermIsSymmetric) {
  const double ideal = gibbs_of(kHead, "Mo2NbW");
  const std::string first = "PAR L(SOLID,MO,NB,W;0),, 3200;,,N !\n";
  EXPECT_NEAR(gibbs_of(kHead + first, "Mo2NbW") - ideal, 100, 1e-6);
  EXPECT_NEAR(gibbs_of(kHead + first + "PAR L(SOLID,MO,NB,W;1),, 0;,,N !", "Mo2NbW") - ideal, 50,
              1e-6);
}

TEST(Tdb, ReadsAFileAsPeopleSaveIt) {
  const std::string clean = read_file(test::fixture("calphad/dialects.tdb"));
  std::string saved = "\xef\xbb\xbf";
  for (const char c : clean) {
    if (c == '\n') saved += '\r';
    saved += c == ' ' ? '\t' : static_cast<char>(std::tolower(c));
  }
  EXPECT_EQ(gibbs_of(saved, "AlFe2Ni"), gibbs_of(clean, "AlFe2Ni"));
  EXPECT_THAT(Database(clean, "d").phases(),
              ElementsAre("LIQUID", "BCC_A2", "BCC_B2", "FCC_A1", "GRAPHITE"));
}

TEST(Tdb, NamesTheLineOfEachFault) {
  const std::string good = "PAR G(SOLID,NB),, 0;,,N !\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"PAR G(SOLID,MO),, 0;,,N\n" + good, "t.tdb:6: missing '!'"},
      {"PAR G(SOLID,MO),, 0;,,N " + good, "t.tdb:6: a formula follows the last range"},
      {"PAR G(SOLID,MO),, 0;,,N", "t.tdb:6: missing '!'"},
      {"DATABASE_INFO words\n" + good, "t.tdb:6: missing '!'"},
      {"TYPE_DEF % SEQ *\nPHASE B % 1 1 !", "t.tdb:6: missing '!'"},
      {"PAR L(SOLID,MO,NB;0),, 1;,,N !\nPAR G(SOLID,NB,MO),, 1;,,N !",
       "t.tdb:7: this parameter of SOLID is repeated; it is also on line 6"},
      {"FUN A ,, B;,,N !\nFUN B ,, 2*A;,,N !", "circular function: B -> A -> B"},
      {"FUN A ,, A;,,N !", "t.tdb:6: circular function: A -> A"},
      {"FUN A ,, 1;,,N !\nFUN A ,, 2;,,N !", "t.tdb:7: function A is repeated"},
      {"PAR G(SOLID,MO),, GHSERMO;,,N !", "t.tdb:6: function GHSERMO is not defined"},
      {"PAR G(SOLD,MO),, 0;,,N !", "t.tdb:6: phase SOLD is not declared"},
      {"PAR G(SOLID,MOO),, 0;,,N !", "t.tdb:6: 'MOO' is not a declared"},
      {"PAR G(SOLID,MO:VA),, 0;,,N !", "t.tdb:6: phase SOLID has 1 sublattices"},
      {"PAR G(SOLID,MO) 1 2 T; 6000 N !", "t.tdb:6: expected an operator"},
      {"PAR G(SOLID,MO) 1 2; 900 Y 3; 800 N !", "t.tdb:6: the temperature limits do not rise"},
      {"PAR G(SOLID,MO),, LN(-T);,,N !", "t.tdb:6: this parameter has no finite value"},
      {"PAR G(SOLID,MO),, " + std::string(5000, '(') + "1;,,N !", "nested more than 50 deep"},
      {"My database\n", "t.tdb:6: 'MY' is not a TDB keyword"},
      {"PHASE BARE % 1 1 !", "t.tdb:6: phase BARE has no CONSTITUENT"},
  };
  for (const auto& [statements, message] : cases)
    EXPECT_THAT(fault_of(statements), HasSubstr(message));
}

TEST(Tdb, ARepeatedParameterOnlyStopsItsOwnAlloys) {
  const std::string twice = "PAR G(SOLID,W),, 1;,,N !\nPAR G(SOLID,W),, 2;,,N !";
  EXPECT_EQ(fault_of(twice, "MoNb"), "no exception");
  EXPECT_THAT(Database(kHead + twice, "t.tdb").warnings(), ElementsAre(HasSubstr("t.tdb:7:")));
}

TEST(Tdb, RefusesAModelItLacksOnlyWhereItCouldMatter) {
  const std::string odd = "PHASE ODD %Q 1 1 !\nCONST ODD :W: !\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"PHASE ODD:Y % 2 1 1 !\nCONST ODD:Y :W:VA: !", "ionic liquid"},
      {"SPECIES W+6 W/+6 !\nPHASE ODD % 1 1 !\nCONST ODD :W+6: !", "charged species"},
      {odd + "PAR THETA(ODD,W),, 5;,,N !", "THETA"},
      {odd + "TYPE_DEF Q GES A_P_D ODD EXCESS_MODEL KOHLER !", "EXCESS_MODEL"},
      {odd + "TYPE_DEF Q IF (W) THEN GES A_P_D @ MAGNETIC -1 0.4 !", "type definition of line 8"},
  };
  for (const auto& [statements, need] : cases) {
    EXPECT_THAT(fault_of(statements, "MoW"), AllOf(HasSubstr("phase ODD"), HasSubstr(need)));
    EXPECT_EQ(fault_of(statements, "MoNb"), "no exception");
    EXPECT_NO_THROW(Database(kHead + statements, "t").selecting({}, {"odd"}).require({"Mo", "W"}));
  }
}

TEST(Tdb, KnowsWhatItCovers) {
  const Database& database = Database::builtin();
  EXPECT_THAT(database.unassessed_pairs({"Cr", "Hf", "Mo", "Nb", "Re", "Ta", "Ti", "V", "W", "Zr"}),
              ElementsAre("Hf-Re", "Re-V"));
  EXPECT_THAT(test::message_of([&] { database.require({"Mo", "Fe"}); }),
              HasSubstr("no element Fe"));
  EXPECT_THAT(test::message_of([&] { database.selecting({"BCC_A3"}, {}); }),
              HasSubstr("did you mean"));
}

}  // namespace
}  // namespace hteflow::calphad
