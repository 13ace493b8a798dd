#include "hteflow/base/error.hpp"
#include "hteflow/chem/composition.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/report/dashboard.hpp"

namespace hteflow::cli {
namespace {

class Show : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("DIR", &folder_, "The campaign's folder");
    arguments.required("FORMULA", &formula_, "The candidate");
  }

  int run(Output& output) override {
    const campaign::Reader reader(folder_);
    std::vector<Json> stories = reader.stories(formula_);
    if (stories.empty()) stories = reader.stories(chem::Composition::parse(formula_).formula());
    if (stories.empty()) throw InputError("{} is not a candidate of {}", formula_, folder_);
    for (const Json& story : stories) {
      if (!output.json() && &story != stories.data()) Output::print("\n");
      output.record(story, report::story_text(story));
    }
    return 0;
  }

 private:
  std::string folder_;
  std::string formula_;
};

const Registered<Show> kShow("show", Group::results, "Tell one candidate's story");

}  // namespace
}  // namespace hteflow::cli
