#include "learning_input.hpp"

#include <algorithm>
#include <set>

#include "hteflow/learn/active.hpp"
#include "hteflow/learn/rows.hpp"
#include "review.hpp"

namespace hteflow::studies::alloys {
namespace {

using campaign::Candidate;
using campaign::State;

/// The finished and the held candidates, each alloy's from its last stage. Where imported runs of
/// another engine stand beside the campaign's own, only the latter count.
std::vector<const Candidate*> last_stages(const Settings& settings,
                                          const std::vector<Candidate>& candidates) {
  std::vector<const Candidate*> kept;
  std::set<std::string> names;
  for (const Candidate& candidate : candidates) {
    if (candidate.state != State::finished && candidate.state != State::held) continue;
    kept.push_back(&candidate);
    names.insert(candidate.name);
  }
  std::erase_if(kept, [&](const Candidate* first) {
    return names.contains(campaign::follower_of(first->name));
  });
  // A model of composition cannot tell a user's own structure from the solid solution.
  const auto is_own = [](const Candidate* candidate) {
    return candidate->row.contains("structure");
  };
  if (!std::ranges::all_of(kept, is_own)) std::erase_if(kept, is_own);
  const auto foreign = [&](const Candidate* candidate) {
    return !campaign::is_follower(candidate->name) && !is_open_to_choice(*candidate) &&
           candidate->row.value("engine", Json()) != settings.value("elastic.engine");
  };
  if (holds_candidates(settings) || !std::ranges::all_of(kept, foreign))
    std::erase_if(kept, foreign);
  return kept;
}

/// Those rows, cut down to what training reads. An alloy that is open to choice brings its cheap
/// values alone, which are the same before and after it is predicted.
Json training_input(const Settings& settings, const std::vector<Candidate>& candidates) {
  std::vector<std::string> learnt = settings.list("learning.targets");
  std::vector<std::string> fields{"formula", "prototype", "engine", "lattice", "flags"};
  std::vector<std::string> cheap_fields{"formula", "prototype", "prior_engine", "prior_flags"};
  for (const std::string& target : learnt) fields.push_back("rom_" + target);
  if (holds_candidates(settings)) std::ranges::move(cell_properties(), std::back_inserter(learnt));
  for (const std::string& name : learnt) {
    fields.push_back(name);
    cheap_fields.push_back("prior_" + name);
  }
  Json rows = Json::array();
  for (const Candidate* candidate : last_stages(settings, candidates)) {
    Json row = Json::object();
    const auto copy = [&](const std::vector<std::string>& names) {
      for (const std::string& name : names) row[name] = candidate->row.value(name, Json());
    };
    if (!is_open_to_choice(*candidate)) copy(fields);
    if (candidate->row.contains("prior_engine")) copy(cheap_fields);
    if (row.empty()) continue;
    if (is_open_to_choice(*candidate)) row["predicted"] = true;
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

std::vector<std::string> cell_properties() {
  return {"volume_A3_per_atom", "density_g_cm3", "energy_eV_per_atom"};
}

bool is_open_to_choice(const Candidate& candidate) {
  return candidate.state == State::held ||
         (candidate.state == State::finished && learn::is_true(candidate.row, "predicted"));
}

Json learning_input(const Settings& settings, const std::vector<Candidate>& candidates) {
  Json input = {{"rows", training_input(settings, candidates)},
                {"targets", settings.value("learning.targets")}};
  if (settings.has("refine.engine")) input["prior"] = settings.flag("learning.prior");
  if (settings.flag("learning.campaign_tables"))
    input["tables"] = learn::ElementTables::of_workflow(settings);
  return input;
}

}  // namespace hteflow::studies::alloys
