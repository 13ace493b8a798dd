#include <atomic>
#include <cstdlib>

#include "hteflow/base/json.hpp"
#include "hteflow/base/parallel.hpp"
#include "hteflow/base/process.hpp"
#include "hteflow/base/random.hpp"
#include "hteflow/base/template.hpp"
#include "hteflow/base/text.hpp"
#include "support/support.hpp"

namespace hteflow {
namespace {

using test::message_of;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Text, NumbersAreWholeAndFinite) {
  EXPECT_EQ(parse_number(" +1.5e3 "), 1500);
  EXPECT_EQ(parse_integer("010"), 10);
  for (const char* bad : {"", "1x", "nan", "inf", "1,5", "+-1"}) EXPECT_FALSE(parse_number(bad));
  EXPECT_FALSE(parse_integer("1.0"));
}

TEST(Text, LinesLoseMarkAndCarriageReturns) {
  EXPECT_THAT(split_lines("\xEF\xBB\xBFx\r\n\r\ny"), ElementsAre("x", "", "y"));
}

TEST(Text, DigestIsTheVersion5UuidOfTheNilNamespace) {
  // Python: uuid.uuid5(uuid.UUID(int=0), "abc").hex. Stored campaigns depend on it.
  EXPECT_EQ(digest("abc"), "b01d877968c6576dbef426488c9c9223");
}

TEST(Text, QuotedWordsComeBackFromARealShell) {
  constexpr std::string_view kLetters = "a '\"$()`\\\n;*#";
  Random random(1);
  std::string script = "printf '%s|'";
  std::string expected;
  for (int i = 0; i < 200; ++i) {
    std::string word;
    for (auto n = random.below(9); n > 0; --n) word += kLetters[random.below(kLetters.size())];
    script += ' ' + shell_quote(word);
    expected += word + '|';
  }
  EXPECT_EQ(run_process({.argv = {"sh", "-c", script}}, 30).out, expected);
}

TEST(Fingerprint, IgnoresOrderAndNoiseButNotValues) {
  const std::string base = fingerprint({{"a", 0.1}, {"b", {1, 2}}});
  EXPECT_EQ(fingerprint({{"b", {1.0, 2}}, {"a", 0.1 + 1e-15}}), base);
  EXPECT_NE(fingerprint({{"a", 0.1000001}, {"b", {1, 2}}}), base);
  EXPECT_NE(fingerprint({{"a", 0.1}, {"b", {12}}}), base);
}

TEST(Template, ValuesStayTextAndTyposAreNamed) {
  EXPECT_EQ(render_template("${X} {{ a }}", {{"a", "{{a}}"}}, "t"), "${X} {{a}}\n");
  const auto render = [] { render_template("\n{{nmae}}", {{"name", ""}}, "t"); };
  EXPECT_EQ(message_of(render), "t:2: unknown placeholder 'nmae'; did you mean 'name'?");
}

TEST(Files, GzipIsTransparentAndACutIsNoticed) {
  const test::TempDir dir;
  std::string text;
  for (int i = 0; i < 30000; ++i) text += std::to_string(i) + '\n';
  gzip_file(dir.write("a", text));
  const fs::path packed = dir.path() / "a.gz";
  EXPECT_EQ(run_process({.argv = {"gzip", "-dc", packed.string()}}, 30).out, text);
  EXPECT_EQ(read_file(packed), text);
  EXPECT_EQ(read_tail(packed, 2), "29998\n29999");
  EXPECT_THAT(message_of([&] { read_file(packed, 100); }), HasSubstr("limit"));
  fs::resize_file(packed, 500);
  EXPECT_THAT(message_of([&] { read_file(packed); }), HasSubstr("cut off"));
}

TEST(Files, OnlyOneCreatorWins) {
  const test::TempDir dir;
  std::atomic<int> winners = 0;
  parallel_for(16, 8, [&](std::size_t) {
    if (create_exclusively(dir.path() / "claim", "mine")) ++winners;
  });
  EXPECT_EQ(winners, 1);
  EXPECT_EQ(std::distance(fs::directory_iterator(dir.path()), {}), 1);
}

TEST(Process, ReportsOutputStatusAndEnvironment) {
  ::setenv("HTEFLOW_DROPPED", "x", 1);
  const auto result = run_process(
      {.argv = {"sh", "-c", R"(echo "$0 $A$HTEFLOW_DROPPED"; pwd >&2; exit 3)", "\"q\""},
       .directory = "/",
       .environment = {{"A", "b c"}},
       .unset = {"HTEFLOW_DROP*"}},
      30);
  EXPECT_EQ(result.out, "\"q\" b c\n");
  EXPECT_EQ(result.err, "/\n");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(run_process({.argv = {"head", "-c5000000", "/dev/zero"}}, 30).out.size(), 5000000U);
}

TEST(Process, TimeoutEndsTheGroupAndBadStartsThrow) {
  const auto result = run_process({.argv = {"sh", "-c", "sleep 60 & sleep 60"}}, 0.1);
  EXPECT_TRUE(result.stopped);
  EXPECT_FALSE(result.ok());
  EXPECT_THROW(run_process({.argv = {"no-such-program"}}, 1), Failure);
  EXPECT_THROW(run_process({.argv = {"true"}, .directory = "/no/such/folder"}, 1), Failure);
}

TEST(Parallel, RethrowsTheFirstFailure) {
  const auto work = [] {
    parallel_for(100, 4, [](std::size_t i) {
      if (i >= 7) throw Error("at {}", i);
    });
  };
  EXPECT_EQ(message_of<Error>(work), "at 7");
}

}  // namespace
}  // namespace hteflow
