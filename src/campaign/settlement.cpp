#include "settlement.hpp"

#include <algorithm>

#include "hteflow/base/text.hpp"
#include "planner.hpp"

namespace hteflow::campaign {
namespace {

using executors::kCrash;
using executors::kDiskFull;
using executors::kLaunch;
using executors::kOutOfMemory;
using executors::TaskRecord;

/// A task that is preempted or loses its node this often is given up.
constexpr int kMaxMishaps = 20;

bool is_our_doing(const std::string& cause) {
  return cause == kCancelled || cause == kInterrupted || cause == kNotSubmitted;
}

bool is_mishap(const std::string& cause) {
  return cause == "killed" || cause == "preempted" || cause == "node_failure" || cause == "lost";
}

/// A program leaves no output when, for one, srun cannot reach a busy controller.
bool may_pass(const std::string& cause) {
  return cause == kCrash || cause == kOutOfMemory || cause == "time_limit" || cause == "no_output";
}

class Settlement {
 public:
  Settlement(Workspace& workspace, Ledger& ledger, Ending ending)
      : workspace_(workspace),
        store_(workspace.store),
        ledger_(ledger),
        ending_(std::move(ending)) {}

  bool run() {
    auto& records = ending_.journal.tasks;
    // A job that is being killed may see its program die first; that is not the program's fault.
    if (!ending_.cause.empty() && !records.empty() && !records.back().cause.empty()) {
      records.back().ended = false;
    }
    for (const TaskRecord& record : records) settle_task(record);
    for (const auto& [task] :
         store_.all<Id>("SELECT task FROM attempt WHERE job = ? AND outcome = ''", ending_.job)) {
      store_.run("DELETE FROM attempt WHERE job = ? AND task = ?", ending_.job, task);
      requeue(task);
    }
    store_.run("UPDATE job SET open = 0, status = ?, detail = ?, core_seconds = ? WHERE id = ?",
               ending_.cause.empty() ? "done" : ending_.cause, ending_.detail, ending_.core_seconds,
               ending_.job);
    ledger_.charge(ending_.core_seconds);
    if (is_our_doing(ending_.cause)) return true;
    if (records.empty()) trouble_ = {kCampaign, "a job ran no task: " + describe_ending()};
    watch_for_burst();
    return ending_.cause.empty() && !trouble_;
  }

 private:
  struct Trouble {
    Id owner = kCampaign;
    std::string message;
    bool of_site = true;  ///< no task is to blame
  };

  std::string describe_ending() const {
    const std::string last_words = read_tail(ending_.log, 2);
    return (ending_.detail.empty() ? ending_.cause : ending_.detail) +
           (last_words.empty() ? "" : "; its log ends: " + last_words);
  }

  void settle_task(const TaskRecord& record) {
    const std::string cause = record.ended ? record.cause : ending_.cause;
    const bool done = record.ended && cause.empty();
    store_.run(
        "UPDATE attempt SET outcome = ?, cut_short = ?, seconds = ? WHERE job = ? AND task = ?",
        done ? "done" : cause, !record.ended, record.seconds, ending_.job, record.id);
    if (!record.ended) remove_licensed_files(record.id);
    if (done) {
      finish_task(store_, record.id, record.result, record.frames);
      ledger_.note_finished(record.id, record.seconds * ending_.cores);
      any_done_ = true;
    } else if (is_our_doing(cause)) {
      requeue(record.id);
    } else {
      handle_failure(record.id, cause, record.ended ? record.message : describe_ending());
    }
  }

  void remove_licensed_files(Id task) {
    const auto folder = store_.value<std::string>(
        "SELECT folder FROM attempt WHERE job = ? AND task = ?", ending_.job, task);
    if (folder.empty()) return;
    boost::system::error_code left_behind;
    for (const std::string& name : workspace_.setup->study->licensed_files())
      fs::remove(workspace_.folder / folder / name, left_behind);
  }

  void handle_failure(Id task, const std::string& cause, const std::string& message) {
    const auto [owner, label] =
        *store_.first<Id, std::string>("SELECT owner, label FROM task WHERE id = ?", task);
    const bool site_fault = cause == kLaunch || cause == kDiskFull;
    if (cause == kDiskFull) workspace_.pause(cause, message);
    if (!is_mishap(cause)) trouble_ = {owner, message, site_fault};
    if (site_fault || may_run_again(task, cause)) {
      store_.log(owner, fmt::format("{} will run again after {}: {}", label, cause, message));
      requeue(task);
    } else {
      fail_task(store_, task, cause, fmt::format("{}: {}", label, message));
    }
  }

  bool may_run_again(Id task, const std::string& cause) {
    if (is_mishap(cause)) {
      return store_.value<int>("SELECT count(*) FROM attempt WHERE task = ? AND outcome = ?", task,
                               cause) < kMaxMishaps;
    }
    if (!may_pass(cause)) return false;
    // In a shared job, the time may have gone to the tasks before this one.
    if (cause == "time_limit" && ending_.journal.tasks.size() > 1) return true;
    store_.run(
        "UPDATE task SET strikes = strikes + 1, memory_doublings = memory_doublings + ? WHERE id = "
        "?",
        cause == kOutOfMemory, task);
    return store_.value<Id>("SELECT strikes FROM task WHERE id = ?", task) <=
           workspace_.setup->settings.integer("executor.retries");
  }

  void requeue(Id task) {
    store_.run(R"(UPDATE task SET state = iif(EXISTS (SELECT 1 FROM need WHERE task = ?1),
                                              'pending', 'unwanted') WHERE id = ?1)",
               task);
  }

  /// A candidate counts once in a streak, so that one bad alloy never stops the others.
  void watch_for_burst() {
    if (any_done_) return store_.set_fact("failed_jobs", nullptr);
    if (!trouble_ || (is_mishap(ending_.cause) && ending_.cause != "lost")) return;
    Json streak = store_.fact("failed_jobs");
    if (!trouble_->of_site && std::ranges::find(streak, Json(trouble_->owner)) != streak.end())
      return;
    streak.push_back(trouble_->owner);
    store_.set_fact("failed_jobs", streak);
    if (std::ssize(streak) >= workspace_.setup->settings.integer("budget.failure_burst")) {
      workspace_.pause("failure_burst", fmt::format("{} jobs in a row failed; the last: {}",
                                                    streak.size(), trouble_->message));
    }
  }

  Workspace& workspace_;
  Store& store_;
  Ledger& ledger_;
  Ending ending_;
  bool any_done_ = false;
  std::optional<Trouble> trouble_;
};

}  // namespace

bool settle(Workspace& workspace, Ledger& ledger, Ending ending) {
  return Settlement(workspace, ledger, std::move(ending)).run();
}

void finish_task(Store& store, Id task, std::string_view result, std::string_view frames) {
  store.run("INSERT OR REPLACE INTO result VALUES (?, ?, ?)", task, result, frames);
  store.run("UPDATE task SET state = 'done' WHERE id = ?", task);
  wake_those_needing(store, task);
}

void fail_task(Store& store, Id task, const std::string& cause, const std::string& message) {
  store.run("UPDATE task SET state = 'failed', cause = ?, message = ? WHERE id = ?", cause, message,
            task);
  wake_those_needing(store, task);
}

}  // namespace hteflow::campaign
