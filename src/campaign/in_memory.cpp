#include "hteflow/campaign/in_memory.hpp"

#include <map>

#include "hteflow/base/error.hpp"
#include "hteflow/base/parallel.hpp"

namespace hteflow::campaign {
namespace {

class MemoryPlan : public Plan {
 public:
  void ask_as(const std::string& candidate) { asker_ = candidate; }

  const Json* need(const Task& task) override {
    const auto [found, is_new] = entries_.try_emplace(fingerprint({task.kind, task.input}));
    Entry& entry = found->second;
    if (is_new) {
      entry = {task, asker_};
      fresh_.push_back(&entry);
    }
    if (entry.failure) throw Failure(*entry.failure);
    return entry.result ? &*entry.result : nullptr;
  }

  /// Performs the tasks that were asked for since the last call. False if there were none.
  bool perform_fresh(const Perform& perform) {
    const auto fresh = std::exchange(fresh_, {});
    parallel_for(fresh.size(), 0, [&](std::size_t i) {
      try {
        fresh[i]->result = perform(fresh[i]->task, fresh[i]->owner);
      } catch (const Failure& failure) {
        fresh[i]->failure = failure;
      }
    });
    return !fresh.empty();
  }

 private:
  struct Entry {
    Task task;
    std::string owner;
    std::optional<Json> result;
    std::optional<Failure> failure;
  };

  std::string asker_;
  std::map<std::string, Entry> entries_;
  std::vector<Entry*> fresh_;
};

}  // namespace

std::vector<Candidate> run_in_memory(const Study& study, const std::vector<std::string>& names,
                                     const Perform& perform) {
  MemoryPlan plan;
  std::vector<Candidate> candidates(names.size());
  do {
    for (std::size_t i = 0; i < names.size(); ++i) {
      Candidate& candidate = candidates[i];
      if (candidate.state != State::open) continue;
      candidate = {names[i]};
      plan.ask_as(names[i]);
      try {
        study.advance(candidate, plan);
      } catch (const Failure& failure) {
        candidate.state = State::failed;
        candidate.reason = failure.what();
      }
      if (candidate.state == State::rejected) candidate.row = Json::object();
    }
  } while (plan.perform_fresh(perform));
  return candidates;
}

}  // namespace hteflow::campaign
