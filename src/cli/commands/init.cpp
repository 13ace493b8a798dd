#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/studies/studies.hpp"

namespace hteflow::cli {
namespace {

class Init : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.optional("NAME", &name_, "Writes NAME.yaml");
    std::vector<std::string> names;
    for (const auto& study : studies::all_studies()) names.push_back(study.name);
    arguments.optional("--study", &study_, "Which study; NAME if that is one, else alloys", names);
  }

  int run(Output& output) override {
    fs::path file = name_;
    if (file.extension() != ".yaml" && file.extension() != ".yml") file += ".yaml";
    const Settings settings = campaign::default_workflow(
        studies::all_studies(), study_.empty() ? file.stem().string() : study_);
    if (fs::exists(file)) throw InputError(Location{file.string()}, "this file exists already");
    write_file(file,
               "# Every key is at its default, and may be left out.\n\n" + settings.to_yaml());
    output.record(
        {{"file", file.string()}},
        fmt::format("Wrote {0}. To run it: hteflow submit {0} --dir DIR --wait\n", file.string()));
    return 0;
  }

 private:
  std::string name_ = "workflow";
  std::string study_;
};

const Registered<Init> kInit("init", Group::campaigns, "Write a commented workflow to edit");

}  // namespace
}  // namespace hteflow::cli
