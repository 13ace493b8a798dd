#include <algorithm>

#include "hteflow/base/process.hpp"
#include "hteflow/base/resources.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/codes/thermocalc/macro.hpp"
#include "hteflow/codes/thermocalc/point.hpp"
#include "support/support.hpp"

namespace hteflow::codes::thermocalc {
namespace {

using calphad::Structure;

const chem::Composition& half_and_half() {
  static const auto kAlloy = chem::Composition::parse("MoNb");
  return kAlloy;
}

std::string printed_point(const std::string& phases, const std::string& sites = "") {
  return "POLY: T=1400\nPOLY: X(MO)=0.5\n X(NB)=5E-1\n" + phases + sites + "POLY: P=101325\n";
}

const std::string kOneSet =
    "POLY: NP(BCC_B2#1)=1., NP(LIQUID)=0\nPOLY: X(BCC_B2#1,MO)=0.5, X(BCC_B2#1,NB)=\r\n    0.5\n";

Point last_point(const std::string& text) {
  return judge_point(read_transcript(text).records.back(), half_and_half());
}

TEST(Thermocalc, AFailedEquilibriumNeverCounts) {
  const std::string good = printed_point(kOneSet);
  EXPECT_TRUE(last_point(good + good).sample);
  const std::string error = "POLY: *** ERROR  1611 IN QTHISS: TOO MANY ITERATIONS\n";
  EXPECT_EQ(last_point(good + error + good).rejection, "ERROR 1611 IN QTHISS: TOO MANY ITERATIONS");
  EXPECT_FALSE(last_point(error + good).sample);
  EXPECT_TRUE(last_point(error + good + good).sample);
}

TEST(Thermocalc, RejectsWhatIsNotTheWholeAlloy) {
  const std::string good = printed_point(kOneSet);
  EXPECT_FALSE(last_point(good.substr(0, good.size() - 3)).sample);
  EXPECT_THAT(last_point(printed_point(" NP(BCC_A2)=0.9\n")).rejection,
              testing::HasSubstr("add up to 0.9"));
  EXPECT_FALSE(
      last_point(printed_point(" NP(BCC_A2)=1\n X(BCC_A2,MO)=0.4, X(BCC_A2,NB)=0.6\n")).sample);
}

TEST(Thermocalc, SkipsEchoedCommands) {
  const auto read = read_transcript("POLY: SET_CONDITION T=900 P=101325 N=1\nPOLY: @@ T=5\n" +
                                    printed_point(kOneSet));
  ASSERT_EQ(read.records.size(), 1);
  EXPECT_EQ(read.records[0].find("T"), 1400);
  EXPECT_EQ(alloy_of(read.records[0]), half_and_half());
}

TEST(Thermocalc, TwoBccSetsAreNotOnePhase) {
  const auto point =
      last_point(printed_point(" NP(BCC_B2)=0.5, NP(BCC_B2#2)=0.5\n X(BCC_B2#1,MO)=0.9, "
                               "X(BCC_B2#1,NB)=0.1,\n X(BCC_B2#2,MO)=0.1, X(BCC_B2#2,NB)=0.9\n"));
  EXPECT_EQ(point.sample.value().phases.size(), 2);
  EXPECT_FALSE(point.sample->only(Structure::bcc));
}

TEST(Thermocalc, SiteFractionsDecideOrder) {
  const auto phase = [](double first) {
    const std::string sites = fmt::format(
        " Y(BCC_B2#1,MO)={0}, Y(BCC_B2#1,NB)={1},\n Y(BCC_B2#1,MO#2)={1}, Y(BCC_B2#1,NB#2)={0}, "
        "Y(BCC_B2#1,VA#3)=1\n",
        first, 1 - first);
    return last_point(printed_point(kOneSet, sites)).sample.value().phases.at(0);
  };
  EXPECT_EQ(phase(0.504).structure, Structure::bcc);
  EXPECT_FALSE(phase(0.504).ordering_unknown);
  EXPECT_EQ(phase(0.506).structure, Structure::other);
  const std::string unknown = printed_point(kOneSet, " *** ERROR 1 IN QSHOW: NO SUCH VARIABLE\n");
  EXPECT_TRUE(last_point(unknown + unknown).sample.value().phases.at(0).ordering_unknown);
}

TEST(Thermocalc, WritesOneBlockForEachTemperature) {
  const MacroRecipe recipe{"", std::string(resource(kMacroTemplate)),
                           std::string(resource(kPointTemplate))};
  const std::string macro = macro_text(recipe, chem::Composition::parse("W2Mo"), {273.15, 1400});
  EXPECT_THAT(macro, testing::HasSubstr("SWITCH_DATABASE USER model.tdb\nDEFINE_ELEMENTS MO W\n"));
  EXPECT_THAT(macro, testing::HasSubstr("REINITIATE_MODULE\nSET_CONDITION T=1400 P=101325 N=1\n"
                                        "SET_CONDITION X(MO)=0.3333333333\nCOMPUTE_EQUILIBRIUM\n"));
  EXPECT_THAT(macro, testing::EndsWith("SHOW_VALUE P\nEXIT\n"));
  for (const char* name : {"", "user", "TCHEA8\nEXIT", "A B"}) EXPECT_FALSE(is_database_name(name));
}

Transcript real_transcript(const std::string& name) {
  const auto file = test::outside_data("thermocalc/" + name).string();
  return read_transcript(
      run_process({.argv = {"xz", "--decompress", "--stdout", "--force", file}}, 60).out);
}

Json real_expectations() {
  return Json::parse(read_file(test::outside_data("thermocalc/expected.json")));
}

Json nonzero_values(const Record& record) {
  Json values;
  for (const auto& [name, number] : record.values) {
    if (number != 0) values[name] = number;
  }
  return values;
}

TEST(ThermocalcRealOutput, ShowFilesGiveTheirValues) {
  REQUIRE_OUTSIDE_DATA();
  const Json all = real_expectations();
  for (const auto& [name, expected] : all.items()) {
    if (!expected.contains("records")) continue;
    SCOPED_TRACE(name);
    const Transcript read = real_transcript(name);
    ASSERT_EQ(read.records.size(), expected["records"]);
    EXPECT_EQ(nonzero_values(read.records.front()), expected["first_nonzero"]);
    EXPECT_EQ(nonzero_values(read.records.back()), expected["last_nonzero"]);
    if (!expected.contains("sum_of_NP(BCC_B2#1)")) continue;
    double bcc = 0;
    int single = 0;
    int whole = 0;
    for (const Record& record : read.records) {
      bcc += record.find("NP(BCC_B2#1)").value_or(0);
      if (record.find("NP(BCC_B2#1)") == 1) ++single;
      double sum = 0;
      for (const auto& value : record.values)
        sum += value.name.starts_with("NP(") ? value.number : 0;
      if (std::abs(sum - 1) < 1e-5) ++whole;
    }
    EXPECT_NEAR(bcc, expected["sum_of_NP(BCC_B2#1)"].get<double>(), 1e-5);
    EXPECT_EQ(single, expected["records_with_NP(BCC_B2#1)_equal_1"]);
    EXPECT_EQ(whole, expected["records_whose_NP_sum_to_1"]);
  }
}

TEST(ThermocalcRealOutput, EveryFailedPointIsRejected) {
  REQUIRE_OUTSIDE_DATA();
  const Json all = real_expectations();
  for (const auto& [name, expected] : all.items()) {
    if (!expected.contains("errors")) continue;
    SCOPED_TRACE(name);
    const Transcript read = real_transcript(name);
    EXPECT_EQ(read.cpu_seconds, expected["cpu_seconds_at_exit"].get<double>());
    EXPECT_EQ(read.setup_error, "");
    Json errors = Json::object();
    std::vector<std::size_t> failed;
    for (std::size_t i = 0; i < read.records.size(); ++i) {
      const std::string& error = read.records[i].error;
      if (error.empty()) continue;
      EXPECT_EQ(judge_point(read.records[i], half_and_half()).rejection, error);
      const std::string code(split_words(error).at(1));
      errors[code] = errors.value(code, 0) + 1;
      failed.push_back(i + 2);  // counted from 1, after a warm-up that shows nothing
    }
    EXPECT_EQ(errors, expected["errors"]);
    if (!expected.contains("equilibria")) continue;
    EXPECT_EQ(Json(failed), expected["failed_equilibria_1_based"]);
    EXPECT_EQ(read.records.size() + 1, expected["equilibria"]);
    EXPECT_EQ(read.records.size() + 1 - failed.size(), expected["ITS_lines"]);
    EXPECT_EQ(read.database, "Metal Oxide Solutions v12.0");
  }
}

}  // namespace
}  // namespace hteflow::codes::thermocalc
