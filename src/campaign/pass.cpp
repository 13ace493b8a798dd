// The pass, and the loop around it.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

#include "dispatcher.hpp"
#include "hteflow/base/units.hpp"
#include "hteflow/campaign/campaign.hpp"
#include "ledger.hpp"
#include "observer.hpp"
#include "planner.hpp"
#include "steering.hpp"

namespace hteflow::campaign {
namespace {

constexpr double kSteeringSeconds = 10;

int open_jobs(Store& store) { return store.value<int>("SELECT count(*) FROM job WHERE open"); }

/// Holds back the signals that ask us to stop, so that they act between passes and not within one.
class Alarm {
 public:
  explicit Alarm(bool wake_for_children) {
    sigemptyset(&awaited_);
    for (const int number : {SIGTERM, SIGINT, SIGHUP}) {
      // Under nohup a hang-up must stay without effect.
      struct sigaction action{};
      ::sigaction(number, nullptr, &action);
      if (number != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&awaited_, number);
    }
    if (wake_for_children) sigaddset(&awaited_, SIGCHLD);
    ::pthread_sigmask(SIG_BLOCK, &awaited_, &before_);
  }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// False if we are asked to stop.
  bool sleep(double seconds) const {
    const auto whole = static_cast<time_t>(seconds);
    const timespec time{whole, static_cast<long>((seconds - static_cast<double>(whole)) * 1e9)};
    const int number = ::sigtimedwait(&awaited_, nullptr, &time);
    return number < 0 || number == SIGCHLD;
  }

 private:
  sigset_t awaited_{};
  sigset_t before_{};
};

/// Short jobs are looked for soon; silence, and even more a failed poll, lengthens the wait.
double next_wait(double wait_s, const PassResult& result, const executors::Appetite& appetite) {
  const double shortest = appetite.shortest_poll_s;
  const double longest = appetite.longest_poll_s;
  if (!result.answered) return std::clamp(2 * wait_s, shortest, 4 * longest);
  return std::clamp(result.changed ? result.shortest_job_s / 10 : 1.5 * wait_s, shortest, longest);
}

}  // namespace

PassResult Campaign::pass() {
  Workspace& workspace = *workspace_;
  Store& store = workspace.store;
  PassResult result;
  try {
    if (open_jobs(store) > 0) result.changed = observe_jobs(workspace) > 0;
  } catch (const executors::NoAnswer& silence) {
    workspace.set_notice(silence.what());
    result.answered = false;
  }
  decide();
  // Local jobs start at once and use every core. What a pass has no time for goes into jobs too.
  if (!workspace.setup->executor->appetite().is_local && !workspace.paused()) {
    const double until = executors::wall_clock() + kSteeringSeconds;
    while (executors::wall_clock() < until && steer(workspace)) decide();
  }
  if (result.answered) {
    const int submitted = workspace.paused() ? 0 : dispatcher_->dispatch();
    result.changed = result.changed || submitted > 0;
    if (!dispatcher_->was_turned_away()) workspace.set_notice("");
  }
  const bool idle = open_jobs(store) == 0;
  result.finished = idle && is_concluded(store);
  result.paused = idle && !result.finished && workspace.paused();
  result.shortest_job_s = store.value<double>("SELECT min(expected_s) FROM job WHERE open");
  announce(result.finished);
  return result;
}

void Campaign::decide() {
  Workspace& workspace = *workspace_;
  Store& store = workspace.store;
  const Setup& setup = *workspace.setup;
  store.write([&] {
    do advance_stale(store, *setup.study);
    while (review_if_due(store, *setup.study, workspace.folder));
    // Repairs hide a broken set-up from the count of failed jobs, but not from this one.
    const int streak = failure_streak(store);
    if (streak >= 2 * setup.settings.integer("budget.failure_burst") && any_open(store)) {
      workspace.pause("failure_burst", fmt::format("{} candidates in a row failed", streak));
    }
  });
}

void Campaign::announce(bool finished) {
  Workspace& workspace = *workspace_;
  Store& store = workspace.store;
  const Settings& settings = workspace.setup->settings;
  // All that is worth telling now. Whatever was not so after the last pass is news.
  Json due = Json::object();
  if (finished) {
    due["finished"] =
        fmt::format("finished: {} candidates done, {} failed",
                    store.value<int>("SELECT count(*) FROM candidate WHERE state = 'finished'"),
                    store.value<int>("SELECT count(*) FROM candidate WHERE state = 'failed'"));
  } else if (const Json pause = store.fact("pause"); !pause.is_null()) {
    due["paused"] = "paused: " + pause["message"].get<std::string>();
  }
  if (settings.has("budget.core_hours")) {
    const double cap = settings.number("budget.core_hours");
    const double spent = Ledger(store).spent() / units::kSecondsPerHour;
    for (const double percent : settings.numbers("notify.budget_percent")) {
      if (spent < cap * percent / 100) continue;
      due[fmt::format("budget_{}", percent)] =
          fmt::format("{} % of the budget of {} core-hours is spent", percent, cap);
    }
  }
  const Json told = store.fact("announced");
  if (due == told) return;
  store.write([&] {
    store.set_fact("announced", due);
    if (finished && !told.contains("finished")) store.log(kCampaign, "finished");
  });
  for (const auto& item : due.items()) {
    if (told.contains(item.key()) && told[item.key()] == item.value()) continue;
    workspace.notifier.send(settings, workspace.folder.filename().string(), item.key(),
                            item.value());
  }
}

PassResult Campaign::run(const std::function<void()>& after_pass) {
  const executors::Appetite appetite = workspace_->setup->executor->appetite();
  const Alarm alarm(appetite.is_local);
  for (double wait_s = 0;;) {
    PassResult result{.answered = false};
    try {
      result = pass();
    } catch (const Busy& busy) {
      std::fprintf(stderr, "hteflow: %s; trying again\n", busy.what());
    }
    after_pass();
    if (result.finished || result.paused) return result;
    wait_s = next_wait(wait_s, result, appetite);
    if (!alarm.sleep(wait_s) || workspace_->lease.stop_requested()) return result;
  }
}

int Campaign::cancel() {
  constexpr double kPatienceSeconds = 120;
  Workspace& workspace = *workspace_;
  Store& store = workspace.store;
  const int jobs = open_jobs(store);
  store.write([&] {
    if (!is_concluded(store)) workspace.pause("cancelled", "it was cancelled");
    store.run("UPDATE job SET cancelled = 1 WHERE open");
  });
  const double start = executors::wall_clock();
  // It looks at least once: a stray may have arrived after the last pass.
  for (double wait_s = 0.05;; wait_s = std::min(2 * wait_s, 5.0)) {
    observe_jobs(workspace);
    if (open_jobs(store) == 0) break;
    if (executors::wall_clock() - start > kPatienceSeconds) {
      throw Error("{} jobs have not ended yet; run `hteflow cancel` again", open_jobs(store));
    }
    std::this_thread::sleep_for(std::chrono::duration<double>(wait_s));
  }
  decide();
  return jobs;
}

}  // namespace hteflow::campaign
