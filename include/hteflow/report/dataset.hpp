#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "hteflow/campaign/reader.hpp"

namespace hteflow::report {

/// Writes a campaign's dataset piece by piece as "csv", "jsonl" or "extxyz". `all` adds the rows of
/// candidates that have not finished. CSV has the columns that fit in a cell.
void write_dataset(const campaign::Reader& campaign, const std::string& format, bool all,
                   const std::function<void(std::string_view)>& write);

}  // namespace hteflow::report
