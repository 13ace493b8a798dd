#include "paragraph.hpp"

#include <algorithm>

#include "hteflow/base/schema.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/studies/engines.hpp"

namespace hteflow::studies {

void describe_engine(const std::string& engine, const std::string& what, const Settings& settings,
                     const Census& rows, Methods& methods) {
  const Credit credit = credit_of(engine);
  std::string recorded = settings_of(rows["engine_settings"]);
  if (const std::string version = rows["code_version"].commonest(); !version.empty())
    recorded += "; version " + version;
  methods.say("{} were calculated with {} {} ({}).", what, credit.title,
              methods.cite(credit.citations), recorded);
  if (credit.describe) credit.describe(settings, rows, methods);
}

void describe_doubts(const std::map<std::string, Census>& rows, const std::string& column,
                     std::string_view values, std::string_view noun, Methods& methods) {
  int doubted = 0;
  std::map<std::string, int> by_flag;
  for (const auto& [engine, census] : rows) {
    for (const auto& [flags, count] : census.flag_sets()) {
      std::vector<std::string> spoiling = flags;
      std::erase_if(spoiling,
                    [&](const std::string& flag) { return !schema::spoils(flag, column); });
      if (!spoiling.empty()) doubted += count;
      for (const std::string& flag : spoiling) by_flag[flag] += count;
    }
  }
  std::vector<std::string> reasons;
  for (const auto& [flag, count] : by_flag) {
    reasons.push_back(fmt::format("{}: {}", flag, count));
    std::ranges::replace(reasons.back(), '_', ' ');
  }
  if (doubted > 0) {
    methods.say(
        "The {} of {} are flagged as doubtful ({}); they stay in the dataset and in the counts "
        "given here.",
        values, counted(doubted, noun), join(reasons, "; "));
  }
}

Json methods_paragraph(const CampaignRecord& campaign) {
  Methods methods;
  if (campaign.status.at("state") != "finished")
    methods.say("(The campaign is not finished; the counts below are those so far.)");
  if (campaign.settings.text("study") == "pyrochlores") {
    describe_pyrochlore_campaign(campaign, methods);
  } else {
    describe_alloy_campaign(campaign, methods);
  }
  const auto failed = [](const StageCensus& stage) {
    return stage.listed["state"].count("failed");
  };
  if (failed(campaign.first) > 0)
    methods.say("The calculation failed for {}.", counted(failed(campaign.first), "candidate"));
  if (failed(campaign.second) > 0) {
    methods.say("The second stage failed for {}, for which the first stage's results stand.",
                counted(failed(campaign.second), "alloy"));
  }
  return methods.json();
}

}  // namespace hteflow::studies
