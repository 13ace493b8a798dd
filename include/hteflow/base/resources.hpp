#pragma once

#include <map>
#include <string_view>

namespace hteflow {

/// The files below db/ and templates/ that are compiled in, by names such as "db/elements.csv".
const std::map<std::string_view, std::string_view>& resources();

/// One compiled-in file. Settings::resource gives the workflow's override where there is one.
std::string_view resource(std::string_view name);

}  // namespace hteflow
