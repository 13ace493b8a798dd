#pragma once

#include "hteflow/studies/methods.hpp"

namespace hteflow::studies {

/// Each study's part of the paragraph.
void describe_alloy_campaign(const CampaignRecord& campaign, Methods& methods);
void describe_pyrochlore_campaign(const CampaignRecord& campaign, Methods& methods);

/// A line for each target of the campaign's model; none while it has no model.
inline Json scores_of(const CampaignRecord& campaign) {
  return member<Json>(campaign.status.at("summary"), "scores").value_or(Json::array());
}

/// "`what` were calculated with ...", and then the engine's own sentences.
void describe_engine(const std::string& engine, const std::string& what, const Settings& settings,
                     const Census& rows, Methods& methods);

/// Says for how many of the rows, and why, a flag spoils `column`, which stands for `values`.
void describe_doubts(const std::map<std::string, Census>& rows, const std::string& column,
                     std::string_view values, std::string_view noun, Methods& methods);

}  // namespace hteflow::studies
