#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hteflow/base/json.hpp"
#include "hteflow/executors/task.hpp"

namespace hteflow::campaign {

using executors::Check;
using executors::Task;
using executors::TaskContext;

/// How a recipe asks for work. A recipe is run again from its start whenever a task that it
/// asked for has ended, by the daemon and within jobs, so it must be a pure function of the
/// settings and of these results.
class Plan {
 public:
  virtual ~Plan() = default;

  /// The task's result, valid as long as the plan; or null, and the task is then scheduled. Ask
  /// for all that can run side by side before returning. Throws Failure if the task has failed.
  virtual const Json* need(const Task& task) = 0;
};

enum class State {
  open,      ///< waits for tasks
  held,      ///< waits for the study's review
  rejected,  ///< left the funnel at `stage`
  finished,
  failed,
};

NLOHMANN_JSON_SERIALIZE_ENUM(State, {{State::open, "open"},
                                     {State::held, "held"},
                                     {State::rejected, "rejected"},
                                     {State::finished, "finished"},
                                     {State::failed, "failed"}})

/// Work that is still to come, tasks that have been asked for included.
struct Forecast {
  int outside_runs = 0;
  double core_seconds = 0;

  // These describe its chain of runs on one cell, if it has one.
  int atoms = 0;
  int useful_cores = 1;          ///< more would mostly stand idle
  double step_core_seconds = 0;  ///< the longest stretch of a run that cannot be interrupted

  /// Adds further work. The first chain among them describes all.
  Forecast& operator+=(const Forecast& more) {
    Forecast sum = atoms > 0 ? *this : more;
    sum.outside_runs = outside_runs + more.outside_runs;
    sum.core_seconds = core_seconds + more.core_seconds;
    return *this = sum;
  }
};

struct Candidate {
  std::string name;
  /// Facts from outside its own tasks, by topic: imported results, or the verdict of a review.
  Json given = Json::object();

  // The recipe fills the rest afresh each time.
  State state = State::open;
  std::string stage;   ///< one of Study::stages
  std::string reason;  ///< why it is in this state, for people
  Json row = Json::object();
  Forecast forecast;
  double merit = 0;  ///< if positive, ranks it among the best that are finished
  /// If it is finished and qualifies for the next stage, its place in line: the highest go first.
  std::optional<double> rank;
  std::vector<std::string> kept_after;  ///< the stages whose verdict it failed, and yet passed
};

/// A candidate that goes on to the next stage is a new one there, with this after its name. That
/// is also the name of its stage.
inline constexpr std::string_view kNextStage = "refine";
inline std::string follower_of(const std::string& name) {
  return name + '@' + std::string(kNextStage);
}
inline bool is_follower(std::string_view name) { return name.ends_with(follower_of("")); }

/// Digests of the settings that choices rest on. When one changes, those choices are dropped.
struct Grounds {
  std::string of_review;     ///< the facts that reviews have given
  std::string of_followers;  ///< which candidates have gone on to the next stage
};

/// Facts to add to a candidate, which is created if it is new. Topics replace earlier ones.
struct Given {
  std::string candidate;
  Json facts;
};

/// What a study concludes from all candidates together.
struct Review {
  std::vector<Given> given;
  Json summary = Json::object();
  /// The share of the held candidates' forecast that later reviews are expected to call for.
  double held_share = 1;
  /// Files to write into the campaign folder: name and contents.
  std::vector<std::pair<std::string, std::string>> files;
};

/// A recipe: which tasks follow from which results. All physics is behind this interface.
class Study {
 public:
  virtual ~Study() = default;

  /// The funnel, in order.
  virtual std::vector<std::string> stages() const = 0;
  /// The candidates' names. Throws InputError for anything that the engines could not do.
  virtual std::vector<std::string> enumerate() const = 0;
  /// Throws InputError if a file is missing that real runs need and a dry run does not.
  virtual void require_files() const = 0;
  /// Whether its recipes ask for chains of outside runs: tasks with `atoms`.
  virtual bool has_chains() const = 0;
  /// What a job spends once, before its first link of a chain.
  virtual double job_start_seconds() const { return 0; }
  /// Takes a candidate as far as the finished tasks allow. A Failure marks it failed at its stage.
  virtual void advance(Candidate& candidate, Plan& plan) const = 0;
  /// Called when no candidate is open, and again when the tasks it asked for have ended. The
  /// campaign is finished once a review needs no task and gives no new fact. Rows come without
  /// their nested objects, and those of rejected candidates come empty.
  virtual Review review(const std::vector<Candidate>& candidates, Plan& plan) const = 0;

  /// How many candidates go on to the next stage, by their rank.
  virtual int places_in_next_stage() const { return 0; }
  virtual Grounds grounds() const { return {}; }
  /// The digest of each file outside the campaign that decides results, by a name for people.
  virtual std::map<std::string, std::string> library() const { return {}; }

  /// Does one task, inside a job. An outside program's failure that can be repaired is a result;
  /// throw Failure for what cannot. It may be called from several threads at once.
  virtual Json run(const Task& task, TaskContext& context) const = 0;

  /// The names of files that must not stay in the folder of an attempt that was cut short.
  virtual std::vector<std::string> licensed_files() const = 0;

  /// Tests of the programs and files that the study needs. `scratch` is an empty folder.
  virtual std::vector<Check> check(const fs::path& scratch) const = 0;
};

}  // namespace hteflow::campaign
