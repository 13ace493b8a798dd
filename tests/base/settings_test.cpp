#include "hteflow/base/settings.hpp"

#include "support/support.hpp"

namespace hteflow {
namespace {

Settings sample_settings() {
  using enum Key::Type;
  return Settings({{"name", text, nullptr, "A name"},
                   {"run.engine", text, "builtin", "Engine", {"builtin", "vasp"}},
                   {"run.cores", integer, 1, "Cores", {}, 1, 64},
                   {"run.strain", number, 0.01, "Strain"},
                   {"run.spin", flag, false, "Spin"},
                   {"run.elements", list, Json::array(), "Elements"},
                   {"run.tags", map, Json::object(), "Tags"},
                   {"run.table", file, nullptr, "Table"}});
}

std::string yaml_error(const std::string& yaml) {
  return test::message_of([&] { sample_settings().load_yaml(yaml, "w.yaml"); });
}

TEST(Settings, FaultsAreNamedWithTheirLine) {
  EXPECT_EQ(yaml_error("run:\n  coers: 2\n"),
            "w.yaml:2: unknown key 'run.coers'; did you mean 'run.cores'?");
  EXPECT_EQ(yaml_error("spin: true\n"), "w.yaml:1: unknown key 'spin'; did you mean 'run.spin'?");
  EXPECT_EQ(yaml_error("run:\n  cores: 2\nrun.cores: 3\n"),
            "w.yaml:3: 'run.cores' is already set on line 2");
  EXPECT_EQ(yaml_error("run: {cores: 0}"), "w.yaml:1: run.cores: expected at least 1, found '0'");
  EXPECT_EQ(yaml_error("run:\n  strain: 0,01"),
            "w.yaml:2: run.strain: expected a number, found '0,01'");
  EXPECT_EQ(yaml_error("run:\n  engine:\n"), "w.yaml:2: run.engine: needs a value");
  EXPECT_EQ(yaml_error("run:\n  tags:\n    A: 1\n    a: 2"), "w.yaml:4: 'run.tags.a' is set twice");
  EXPECT_THAT(yaml_error("name: a\n---\nname: b"), testing::HasSubstr("one YAML document"));
  EXPECT_THAT(yaml_error("name: " + std::string(100000, '[')), testing::HasSubstr("not valid"));
}

TEST(Settings, MarkLineEndsAndCaseDoNotMatter) {
  Settings settings = sample_settings();
  settings.load_yaml("\xEF\xBB\xBFRun:\r\n\r\n  Engine: VASP\r\n  elements: Mo\r\n", "w.yaml");
  EXPECT_EQ(settings.text("run.engine"), "vasp");
  EXPECT_THAT(settings.list("run.elements"), testing::ElementsAre("Mo"));
}

TEST(Settings, AwkwardValuesSurviveTheFrozenCopy) {
  for (const char* text : {"a: b # c", "\"null\"", "'two\n\nlines'", "$(x) 'y'", "''"}) {
    Settings settings = sample_settings();
    settings.set(std::string("name=") + text);
    settings.set(std::string("run.tags.ENCUT=") + text);
    settings.set("run.elements=[No, 'a,b']");
    Settings copy = sample_settings();
    copy.load_yaml(settings.to_yaml(), "copy");
    EXPECT_EQ(copy.values(), settings.values()) << text;
  }
}

TEST(Settings, FrozenFilesOutliveTheOriginalAndTrackContents) {
  const test::TempDir dir;
  const auto frozen = [&](const char* contents) {
    const fs::path file = dir.write("t.csv", contents);
    Settings settings = sample_settings();
    settings.set("run.table=" + file.string());
    settings.freeze_files(dir.path() / "campaign");
    fs::remove(file);
    EXPECT_EQ(read_file(settings.path("run.table")), contents);
    return settings.text("run.table");
  };
  EXPECT_EQ(frozen("a"), frozen("a"));
  EXPECT_NE(frozen("a"), frozen("b"));
}

}  // namespace
}  // namespace hteflow
