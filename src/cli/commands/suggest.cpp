#include "hteflow/studies/suggest.hpp"
#include "../learning.hpp"
#include "database_options.hpp"
#include "hteflow/base/table.hpp"

namespace hteflow::cli {
namespace {

/// The records all have the same fields.
std::string csv_table(const std::vector<Json>& records) {
  std::vector<Json> names;
  for (const auto& item : records[0].items()) names.emplace_back(item.key());
  std::string text = csv_line(names);
  for (const Json& record : records) text += csv_line({record.begin(), record.end()});
  return text;
}

class Suggest : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("MODEL", &model_path_, "A file that train wrote, or a campaign folder");
    arguments.optional("--maximize", &maximize_, "The field to make large (Hv_GPa)");
    arguments.optional("--minimize", &minimize_, "The field to make small");
    arguments.optional("--max-density", &options_.max_density_g_cm3, "g/cm3");
    arguments.optional("--min-melting", &options_.min_solidus_K, "The solidus by CALPHAD, K");
    arguments.optional("--min-pugh", &min_pugh_, "B/G; above 1.75 suggests ductility");
    arguments.optional("--require", &options_.conditions,
                       "A limit on a predicted field, as E_GPa>=150");
    arguments.optional("--elements", &elements_, "As Mo,Nb,Ta (all that the model knows)");
    arguments.optional("--max-elements", &options_.max_elements, "In one alloy (5)");
    arguments.optional("--steps", &options_.steps, "Fractions are multiples of 1/steps (16)");
    arguments.optional("--count", &options_.count, "How many to suggest (10)");
    arguments.optional("--extrapolate", &options_.extrapolate,
                       "Allow alloys outside the training data");
    arguments.optional("--no-rules", &options_.skip_rules, "Do not apply the Hume-Rothery rules");
    arguments.optional("--no-calphad", &options_.skip_calphad, "Do not require a single BCC phase");
    database_.declare(arguments);
    arguments.optional("--max-calphad", &options_.max_calphad,
                       "Give up after this many calculations (1000)");
    arguments.optional("--threads", &options_.threads, "Results do not depend on it (all cores)");
    arguments.optional("-o,--output", &list_file_, "Write a CSV file of candidates for submit");
  }

  int run(Output& output) override {
    check_output(list_file_, model_path_);
    if (!maximize_.empty() && !minimize_.empty())
      throw InputError("give --maximize or --minimize, not both");
    options_.minimize = !minimize_.empty();
    if (!(maximize_ + minimize_).empty()) options_.objective = maximize_ + minimize_;
    if (min_pugh_) options_.conditions.push_back(fmt::format("pugh>={}", *min_pugh_));
    options_.elements = name_list(elements_);
    options_.progress = show_progress("suggestions found");
    const studies::Suggestions found =
        studies::suggest(load_model(model_path_), database_.load(), options_);
    options_.progress = nullptr;

    Output::note(found.funnel);
    if (found.alloys.empty()) throw Error("no composition meets all the constraints");
    std::vector<Column> columns{{"formula"}};
    for (const std::string& field :
         {found.objective, found.objective + "_std", std::string("density_g_cm3"),
          std::string("pugh"), std::string("solidus_K")}) {
      if (found.alloys[0].contains(field))
        columns.push_back({field, decimals_for(found.alloys, field)});
    }
    columns.push_back({"unassessed_pairs"});
    if (!list_file_.empty()) write_file(list_file_, csv_table(found.alloys));
    output.records(found.alloys, columns);
    return 0;
  }

 private:
  studies::SuggestOptions options_;
  std::string model_path_;
  std::string maximize_;
  std::string minimize_;
  std::optional<double> min_pugh_;
  std::vector<std::string> elements_;
  DatabaseOptions database_;
  std::string list_file_;
};

const Registered<Suggest> kSuggest("suggest", Group::learning,
                                   "Search compositions for the best predicted property");

}  // namespace
}  // namespace hteflow::cli
