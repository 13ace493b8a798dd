#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "hteflow/campaign/workflow.hpp"

namespace hteflow::campaign {

struct Workspace;
class Dispatcher;

/// Where a campaign stands after a pass.
struct PassResult {
  bool finished = false;
  bool paused = false;        ///< and no job is left to wait for
  bool changed = false;       ///< a job was submitted or has ended
  bool answered = true;       ///< by the executor
  double shortest_job_s = 0;  ///< as expected, among the open jobs
};

/// What a change of settings does to a campaign.
struct Effect {
  int redone = 0;  ///< candidates that were settled and are open again
  int added = 0;
  int withdrawn = 0;
};

/// A campaign that is open for writing. It holds the lease, so there is at most one.
class Campaign {
 public:
  /// Makes a new campaign, all at once or not at all. `folder` must be new, or hold nothing but a
  /// dry run. Without `enumerate` it has no candidates until some are imported.
  static void create(const Studies& studies, Settings settings, const fs::path& folder,
                     bool enumerate = true);

  Campaign(const Studies& studies, const fs::path& folder);
  Campaign(const Campaign&) = delete;
  Campaign& operator=(const Campaign&) = delete;
  ~Campaign();

  /// Observes, decides, records and acts, once. It can be killed at any instant and repeated.
  PassResult pass();
  /// Passes, until the campaign is finished or paused or this process is asked to stop.
  PassResult run(const std::function<void()>& after_pass);

  /// Throws InputError if the database is damaged, or the frozen workflow has been edited.
  void verify();
  void unpause();
  /// Applies each "a.b=VALUE"; with `trial`, only tells what that would do.
  Effect change(const std::vector<std::string>& assignments, bool trial);
  /// Reopens the candidates that failed with `cause`, or with any for "all". Returns how many.
  int retry(const std::string& cause);
  /// Returns the names of the candidates that gained facts.
  std::set<std::string> import(const std::vector<Given>& facts);
  /// Pauses the campaign and ends its jobs. Returns how many there were.
  int cancel();

 private:
  void decide();
  void announce(bool finished);

  std::unique_ptr<Workspace> workspace_;
  std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace hteflow::campaign
