#include "hteflow/calphad/scheil.hpp"

#include <algorithm>

#include "database_options.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/base/parallel.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/cli/output.hpp"

namespace hteflow::cli {
namespace {

class Scheil : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("FORMULA", &formulas_, "Alloys of up to ten elements");
    database_.declare(arguments);
    arguments.optional("--step", &step_K_, "The step of cooling, in K (1)");
  }

  int run(Output& output) override {
    calphad::check_scheil_step(step_K_);
    const calphad::Database database = database_.load();
    std::vector<Outcome> outcomes(formulas_.size());
    {
      Progress progress(formulas_.size());
      parallel_for(formulas_.size(), 0, [&](std::size_t i) {
        outcomes[i] = outcome_of(database, formulas_[i], output.json());
        progress.tick();
      });
    }
    int status = 0;
    std::vector<Json> rows;
    for (Outcome& outcome : outcomes) {
      status = std::max(status, outcome.status);
      for (const std::string& note : outcome.notes) Output::note(note);
      if (!outcome.line.empty()) Output::print(outcome.line);
      if (!outcome.row.is_null()) rows.push_back(std::move(outcome.row));
    }
    if (rows.empty()) return status;
    std::vector<Column> columns{
        {"formula"}, {"liquidus_K"}, {"freezing_range_K"}, {"kou_K"}, {"phases"}};
    for (const char* doubt : {"unassessed", "estimated"}) {
      const auto has_pairs = [&](const Json& row) {
        return !row.at(doubt).get<std::string>().empty();
      };
      if (std::ranges::any_of(rows, has_pairs)) columns.push_back({doubt});
    }
    output.records(rows, columns);
    return status;
  }

 private:
  /// One alloy's JSON line or row of the table; neither if it failed.
  struct Outcome {
    int status = 0;
    std::vector<std::string> notes;
    std::string line;
    Json row;
  };

  Outcome outcome_of(const calphad::Database& database, const std::string& formula,
                     bool json) const {
    try {
      const auto alloy = chem::Composition::parse(formula);
      const auto found = calphad::solidify(database, alloy, step_K_);
      Outcome outcome;
      if (!found.unassessed_pairs.empty()) {
        outcome.notes.push_back(fmt::format("{} is unassessed: the database lacks {}",
                                            alloy.formula(), join(found.unassessed_pairs, ", ")));
      }
      if (!found.estimated_pairs.empty()) {
        outcome.notes.push_back(fmt::format("{}: {}", alloy.formula(),
                                            calphad::estimates_in_words(found.estimated_pairs)));
      }
      if (json) {
        Json record = {{"formula", alloy.formula()}, {"database", database.source()}};
        record.update(Json(found));
        outcome.line = dump(record) + '\n';
      } else {
        outcome.row = row_of(alloy, found);
      }
      return outcome;
    } catch (const InputError& error) {
      return {2, {fmt::format("{}: {}", formula, error.what())}};
    } catch (const Failure& failure) {
      return {1, {fmt::format("{}: {}", formula, failure.what())}};
    }
  }

  static Json row_of(const chem::Composition& alloy, const calphad::Solidification& found) {
    std::vector<std::string> phases;
    phases.reserve(found.phases.size());
    for (const auto& solid : found.phases)
      phases.push_back(fmt::format("{} {:.3g} %", solid.name, 100 * solid.fraction));
    return {{"formula", alloy.formula()},
            {"liquidus_K", found.liquidus_K},
            {"freezing_range_K", found.freezing_range_K()},
            {"kou_K", found.kou_K},
            {"phases", join(phases, ", ")},
            {"unassessed", join(found.unassessed_pairs, ", ")},
            {"estimated", join(found.estimated_pairs, ", ")}};
  }

  std::vector<std::string> formulas_;
  DatabaseOptions database_;
  double step_K_ = calphad::kScheilStepK;
};

const Registered<Scheil> kScheil("scheil", Group::calculations,
                                 "Solidification without diffusion in the solid, by CALPHAD");

}  // namespace
}  // namespace hteflow::cli
