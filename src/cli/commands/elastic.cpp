#include "../alloy_list.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/campaign/in_memory.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/studies/studies.hpp"

namespace hteflow::cli {
namespace {

class Elastic : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("FORMULA_OR_FILE", &words_,
                       "Alloys, or cells in POSCAR or extended XYZ files");
    arguments.optional("--atoms", &atoms_, "Atoms in each alloy's cell; about 80 if unset");
    arguments.optional("--seed", &seed_, "Seed of the SQS search");
    arguments.optional("--engine", &engine_, "The potential", {"builtin", "nequix", "ase"});
    arguments.optional("--set", &assignments_, "Set any workflow key: a.b=VALUE");
  }

  int run(Output& output) override {
    std::vector<std::string> formulas;
    for (const std::string& word : words_) (names_a_file(word) ? files_ : formulas).push_back(word);
    std::optional<AlloyList> alloys;
    std::vector<std::string> names;
    if (!formulas.empty()) {
      alloys = computable_alloys(formulas);
      for (const auto& entry : alloys->entries()) names.push_back(entry.alloy.formula());
    }
    const std::size_t alloy_count = names.size();
    const Settings settings = workflow(names, files_);
    const auto study = campaign::make_study(studies::all_studies(), settings);
    const std::vector<std::string> distinct = study->enumerate();
    std::ranges::copy_if(distinct, std::back_inserter(names),
                         [](const std::string& name) { return contains(name, "@"); });

    std::vector<Json> rows;
    auto candidates = compute(*study, names, distinct.size());
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      Json& row = candidates[i].row;
      if (candidates[i].state != campaign::State::finished) {
        Output::note(fmt::format("hteflow: {}: {}", candidates[i].name, candidates[i].reason));
        continue;
      }
      row.erase("phase_fractions");
      const Json written = i < alloy_count ? Json(alloys->entries()[i].written) : row["formula"];
      row["written_as"] = written;
      rows.push_back(std::move(row));
    }
    output.records(rows, with_written_names(columns_for(rows), rows));
    if (!rows.empty() && !output.json()) Output::note(rows.front().value("engine_settings", ""));
    const bool succeeded = rows.size() == names.size();
    return alloys ? alloys->status(succeeded) : static_cast<int>(!succeeded);
  }

 private:
  /// A formula stays one, even beside a file of that name.
  static bool names_a_file(const std::string& word) {
    try {
      chem::Composition::parse(word);
      return false;
    } catch (const InputError&) {
      boost::system::error_code no_file;
      return fs::exists(word, no_file) || contains(word, ".xyz") || contains(word, "CAR");
    }
  }

  static std::vector<campaign::Candidate> compute(const campaign::Study& study,
                                                  const std::vector<std::string>& names,
                                                  std::size_t distinct) {
    Progress progress(distinct);
    return campaign::run_in_memory(
        study, names, [&](const campaign::Task& task, const std::string& /*owner*/) {
          const bool on_potential = task.kind.starts_with("potential.");
          if (task.nature == campaign::Task::Nature::outside && !on_potential)
            throw InputError("an outside program needs a campaign: see `hteflow submit`");
          campaign::TaskContext context;
          Json result = study.run(task, context);
          if (on_potential) progress.tick();
          return result;
        });
  }

  static std::vector<Column> columns_for(const std::vector<Json>& rows) {
    std::vector<Column> columns;
    for (const char* name :
         {"formula", "structure", "symmetry", "atoms", "composition_error_pct", "C11_GPa",
          "C12_GPa", "C13_GPa", "C33_GPa", "C44_GPa", "B_GPa", "G_GPa", "E_GPa", "Hv_GPa", "flags"})
      if (std::ranges::any_of(rows, [&](const Json& row) { return row.contains(name); }) ||
          columns.empty())
        columns.push_back({name});
    return columns;
  }

  /// Each alloy is put to the study alone, so that one which it refuses does not stop the others.
  AlloyList computable_alloys(const std::vector<std::string>& formulas) const {
    workflow({}, {});  // A bad option is told once.
    return {formulas, [&](const chem::Composition& alloy) {
              const Settings settings = workflow({alloy.formula()}, {});
              // A calculator is slow to ask, and does not say which elements it knows.
              if (engine_ != "ase")
                campaign::make_study(studies::all_studies(), settings)->enumerate();
            }};
  }

  /// The alloy study, with no stage that turns an alloy away.
  Settings workflow(const std::vector<std::string>& names,
                    const std::vector<std::string>& files) const {
    Settings settings = campaign::default_workflow(studies::all_studies(), "alloys");
    settings.restore({{"candidates.formulas", names},
                      {"screening.reject", false},
                      {"calphad.reject", false},
                      {"calphad.engine", engine_ == "builtin" ? "builtin" : "none"},
                      {"elastic.engine", engine_}});
    settings.set("candidates.structures=" + dump(files));
    if (!atoms_.empty()) settings.set("sqs.atoms=" + atoms_);
    if (!seed_.empty()) settings.set("sqs.seed=" + seed_);
    for (const std::string& assignment : assignments_) settings.set(assignment);
    return settings;
  }

  std::vector<std::string> words_;
  std::vector<std::string> files_;
  std::string atoms_;
  std::string seed_;
  std::string engine_ = "builtin";
  std::vector<std::string> assignments_;
};

const Registered<Elastic> kElastic("elastic", Group::calculations,
                                   "Relax and strain alloys or your own cells with a potential");

}  // namespace
}  // namespace hteflow::cli
