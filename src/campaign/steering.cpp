#include "steering.hpp"

#include <algorithm>

#include "settlement.hpp"

namespace hteflow::campaign {
namespace {

constexpr double kSteeringPortionSeconds = 2;
constexpr double kLeastSteeringSeconds = 0.01;

}  // namespace

bool steer(Workspace& workspace) {
  Store& store = workspace.store;
  std::vector<std::pair<Id, Task>> tasks;
  double expected_s = 0;
  store.scan<Id, std::string, std::string, double>(
      R"(SELECT id, kind, input, core_seconds FROM task WHERE state = 'pending' AND nature = ?
         AND strikes = 0 AND core_seconds <= ? ORDER BY owner, id)",
      [&](Id id, const std::string& kind, const std::string& input, double core_seconds) {
        tasks.emplace_back(id, Task{kind, Json::parse(input)});
        expected_s += std::max(core_seconds, kLeastSteeringSeconds);
        return expected_s < kSteeringPortionSeconds;
      },
      Task::Nature::steering, kSteeringPortionSeconds);
  if (tasks.empty()) return false;

  // The strike comes first, so that a task which ends this process cannot end the next one too.
  store.write([&] {
    for (const auto& [id, task] : tasks) store.run("UPDATE task SET strikes = 1 WHERE id = ?", id);
  });
  std::vector<std::pair<Id, std::string>> results;
  for (const auto& [id, task] : tasks) {
    try {
      TaskContext context;
      results.emplace_back(id, dump(workspace.setup->study->run(task, context)));
    } catch (const std::exception&) {
      continue;  // its job will meet the same fault, and report it as every other is
    }
  }
  store.write([&] {
    for (const auto& [id, result] : results) finish_task(store, id, result, "");
  });
  return true;
}

}  // namespace hteflow::campaign
