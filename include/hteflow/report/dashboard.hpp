#pragma once

#include <string>

#include "hteflow/campaign/reader.hpp"

/// A campaign as text for a terminal of 80 columns.
namespace hteflow::report {

/// The file in a finished campaign's folder that holds its dataset.
inline constexpr const char* kDatasetFile = "dataset.csv";

/// One screen, from Reader::status, to which Reader::running may be added as `running`.
std::string dashboard(const campaign::Reader& campaign, const Json& status, bool colour);

/// One line, from Reader::status.
std::string progress_line(const Json& status);

/// One candidate, from Reader::stories, with the end of the log of what failed.
std::string story_text(const Json& story);

}  // namespace hteflow::report
