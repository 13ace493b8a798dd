#include <fmt/format.h>

#include "hteflow/base/resources.hpp"
#include "hteflow/base/template.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"

namespace hteflow::cli {
namespace {

class Completion : public Subcommand {
 public:
  void declare(Arguments& /*arguments*/) override {}

  int run(Output& /*output*/) override {
    constexpr const char* kTemplate = "templates/completion.bash";
    std::vector<std::string> names;
    std::string options;
    std::string choices;
    for (const Entry& entry : commands()) {
      if (entry.group == Group::hidden) continue;
      names.push_back(entry.name);
      Arguments arguments;
      entry.command->declare(arguments);
      std::string words = "--help --json";
      for (const auto& argument : arguments.all()) {
        if (!argument.name.starts_with('-')) continue;
        const std::string_view name = split(argument.name, ',').back();
        words += fmt::format(" {}", name);
        if (argument.choices.empty()) continue;
        choices += fmt::format("    '{} {}') words='{}' ;;\n", entry.name, name,
                               join(argument.choices, " "));
      }
      options += fmt::format("    {}) options='{}' ;;\n", entry.name, words);
    }
    Output::print(render_template(
        resource(kTemplate),
        {{"commands", join(names, " ")}, {"options", options}, {"choices", choices}}, kTemplate));
    return 0;
  }
};

const Registered<Completion> kCompletion(
    "completion", Group::setup, R"x(Print shell completion: eval "$(hteflow completion)")x");

}  // namespace
}  // namespace hteflow::cli
