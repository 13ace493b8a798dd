#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hteflow/campaign/study.hpp"

namespace hteflow::campaign {

class Store;

/// Looks at a campaign, running or not, without changing it.
class Reader {
 public:
  /// InputError if `folder` holds no campaign.
  explicit Reader(const fs::path& folder);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  static bool is_campaign(const fs::path& folder);
  /// Throws InputError if writing `file` would replace or add to what a campaign keeps for itself.
  static void refuse_own_file(const fs::path& file);
  const fs::path& folder() const { return folder_; }

  /// Within `queries`, every call sees the same state of a running campaign.
  void at_one_instant(const std::function<void()>& queries) const;

  /// What `status --json` prints; docs/campaign-reference.md lists the fields.
  Json status() const;
  /// For each job that is at a task: the `name` of the candidate that asked for it (null for the
  /// review), the task's label as `step`, its start in seconds `since` 1970, `cores` and the `job`.
  Json running() const;
  /// The core-hours of the jobs that have ended. `kinds`: for each `kind` of task, its `attempts`
  /// and the hours `used` in present results, of attempts that `failed`, and of results now
  /// `unused`. `other`: charged outside any task. `costliest`: the `name`, `runs` and `core_hours`
  /// of the candidates whose outside runs took most.
  Json spending() const;
  /// The workflow's values by dotted name, as restore_workflow takes them.
  Json settings() const;

  /// Every candidate, in the order of enumeration.
  void each_candidate(const std::function<void(Candidate&&)>& visit) const;
  /// The dataset: the rows of the finished candidates, each from the last stage that it has
  /// finished; or with `all`, every row of every stage. Each ends with
  /// `name`, `state`, `stage` and `reason`.
  void each_row(bool all, const std::function<void(Json&&)>& visit) const;
  std::vector<Json> rows(bool all = false) const;
  /// The rows of the finished candidates with the highest merit.
  std::vector<Json> best(int count) const;
  /// The cells behind the present results, imported ones included, as extended XYZ.
  void each_frames(const std::function<void(std::string_view)>& visit) const;

  /// For the candidate `name` and those called `name`@...: `name`, `state`, `stage`, `reason`,
  /// `cause`, `row`, `history` (each `at`, `event`) and `tasks` (each `label`, `state`, `message`,
  /// `culprit` and `attempts` with `outcome`, `seconds`, `folder`, `job`, `log`).
  std::vector<Json> stories(const std::string& name) const;

 private:
  fs::path folder_;
  std::unique_ptr<Store> store_;
};

}  // namespace hteflow::campaign
