#include "review.hpp"

namespace hteflow::studies::alloys {

Keys review_keys() { return {}; }

bool holds_candidates(const Settings& /*settings*/) { return false; }

campaign::Review review(const Settings& /*settings*/,
                        const std::vector<campaign::Candidate>& /*candidates*/,
                        campaign::Plan& /*plan*/) {
  return {.summary = {{"note", "this build has no learning stage"}}};
}

Json run_review_task(const campaign::Task& task, campaign::TaskContext& /*context*/) {
  throw Error("unknown task {}", task.kind);
}

}  // namespace hteflow::studies::alloys
