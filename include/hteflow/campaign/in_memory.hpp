#pragma once

#include <functional>
#include <optional>

#include "hteflow/campaign/study.hpp"

namespace hteflow::campaign {

/// Does a task on behalf of the candidate that asked first, or gives nothing to leave it undone.
/// It is called from several threads at once.
using Perform = std::function<std::optional<Json>(const Task& task, const std::string& owner)>;

/// Takes candidates through a study's recipe in this process, on all cores, and stores nothing.
std::vector<Candidate> run_in_memory(const Study& study, const std::vector<std::string>& names,
                                     const Perform& perform);

}  // namespace hteflow::campaign
