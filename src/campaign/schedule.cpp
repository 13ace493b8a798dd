#include "schedule.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "admission.hpp"
#include "hteflow/base/units.hpp"
#include "ledger.hpp"
#include "planner.hpp"

namespace hteflow::campaign {
namespace {

using Placed = Packer::Outcome;

/// Where the budget is short, a limit may shrink to this many times the expected time.
constexpr double kLeastMargin = 1.1;
/// A task that has run out of time is expected to take this many times what it had.
constexpr double kAfterTimeLimit = 2;

/// A pending task, as its row has it.
struct ReadyTask {
  Id id = 0;
  Task::Nature nature = Task::Nature::builtin;
  double core_seconds = 0;
  double least_core_seconds = 0;
  int strikes = 0;
  int memory_doublings = 0;

  /// Even a task without an estimate takes room in its job.
  double expected(double pace) const {
    return std::max({core_seconds * pace, kAfterTimeLimit * least_core_seconds, 1e-3});
  }
};

class Scheduler {
 public:
  Scheduler(Workspace& workspace, const Packer::Room& room, bool idle)
      : store_(workspace.store),
        setup_(*workspace.setup),
        capacity_(setup_.executor->capacity()),
        ledger_(store_),
        pace_(store_),
        packer_(capacity_.pack_seconds, room),
        left_(room.core_seconds),
        idle_(idle) {}

  Schedule run() {
    if (place_single_tasks() && setup_.study->has_chains()) place_chains();
    schedule_.packs = packer_.packs();
    if (is_stalled() && unaffordable_ > 0) {
      schedule_.shortfall = fmt::format(
          "the next candidate is expected to cost {:.3g} core-hours and {:.3g} are left; raise "
          "budget.core_hours",
          unaffordable_ / units::kSecondsPerHour, std::max(left_, 0.0) / units::kSecondsPerHour);
    }
    return std::move(schedule_);
  }

 private:
  bool is_stalled() const { return idle_ && packer_.packs().empty(); }

  /// False if nothing more is to be tried.
  bool place(Work work) {
    if (work.atoms > 0) work.pack_s = chain_pack_s_;
    work.charged_cores = ledger_.allocation(work.resources.cores);
    const Placed outcome = packer_.add(work);
    if (outcome == Placed::no_budget) unaffordable_ = work.expected_s * work.charged_cores;
    return outcome == Placed::placed || outcome == Placed::no_seat;
  }

  /// A job of its own for one task, which may take `margin` times what is expected.
  Work single(const ReadyTask& task, const Forecast& cell, double pace, double margin) const {
    constexpr std::int64_t kUsualMbPerCore = 2048;
    Work work{.tasks = {task.id},
              .resources = setup_.resources_for(cell),
              .atoms = cell.atoms,
              .outside = task.nature == Task::Nature::outside,
              .alone = task.strikes > 0};
    if (std::int64_t& memory_mb = work.resources.memory_mb; task.memory_doublings > 0) {
      if (memory_mb == 0) memory_mb = kUsualMbPerCore * work.resources.cores;
      memory_mb <<= std::min(task.memory_doublings, 10);
    }
    work.expected_s = task.expected(pace) / work.resources.cores;
    work.allowed_s = margin * work.expected_s;
    work.least_s = kLeastMargin * work.expected_s;
    return work;
  }

  /// Built-in tasks and outside programs on one core, whose margins cost little.
  bool place_single_tasks() {
    constexpr double kOutsideMargin = 3;
    constexpr double kBuiltinMargin = 10;
    bool goes_on = true;
    // By owner, so that a budget buys finished candidates and not the first step of all of them.
    store_.scan<Id, Task::Nature, double, double, int, int, std::string, int>(
        R"(SELECT id, nature, core_seconds, least_seconds, strikes, memory_doublings, kind, seats
           FROM task WHERE state = 'pending' AND atoms = 0 ORDER BY owner, id)",
        [&](Id id, Task::Nature nature, double estimate, double least, int strikes, int doublings,
            const std::string& kind, int seats) {
          Work work =
              single({id, nature, estimate, least, strikes, doublings}, {}, pace_.of_kind(kind),
                     nature == Task::Nature::outside ? kOutsideMargin : kBuiltinMargin);
          work.seats = seats;
          return goes_on = place(std::move(work));
        });
    return goes_on;
  }

  Claim claim_of(Id candidate) {
    const auto [runs, seconds, atoms, cores, step, begun] =
        *store_.first<int, double, int, int, double, bool>(
            R"(SELECT runs_to_come, seconds_to_come, atoms, useful_cores, step_seconds, EXISTS
                 (SELECT 1 FROM need CROSS JOIN task ON task = task.id CROSS JOIN attempt USING (task)
                  WHERE candidate = ?1 AND task.atoms > 0)
               FROM candidate WHERE id = ?1)",
            candidate);
    return {candidate, {runs, seconds, atoms, cores, step}, begun};
  }

  /// Pending links by candidate. One that two candidates need goes with the first.
  std::map<Id, std::vector<ReadyTask>> ready_links() {
    std::map<Id, std::vector<ReadyTask>> links;
    store_.scan<Id, Id, Task::Nature, double, double, int, int>(
        R"(SELECT min(candidate), id, nature, core_seconds, least_seconds, strikes, memory_doublings
           FROM task INDEXED BY task_link CROSS JOIN need ON task = id
           WHERE state = 'pending' AND atoms > 0 GROUP BY id
           HAVING NOT max(candidate IN (SELECT candidate FROM chain)))",
        [&](Id candidate, Id id, Task::Nature nature, double estimate, double least, int strikes,
            int doublings) {
          links[candidate].push_back({id, nature, estimate, least, strikes, doublings});
          return true;
        });
    return links;
  }

  void place_chains() {
    const auto links = ready_links();
    if (links.empty()) return;
    // What is out is counted at its expected cost here. The packer holds it to its reservation.
    double unclaimed = left_ + ledger_.committed();
    for (const auto& [cores, expected_s] : store_.all<int, double>(
             R"(SELECT cores, expected_s FROM job CROSS JOIN batch ON batch = token
                WHERE id IN (SELECT job FROM chain))")) {
      unclaimed -= expected_s * ledger_.allocation(cores);
    }
    std::vector<Claim> out;
    for (const auto& [candidate, chained] : store_.all<Id, bool>(
             R"(SELECT DISTINCT candidate, candidate IN (SELECT candidate FROM chain) FROM
                  (SELECT candidate FROM chain UNION SELECT candidate FROM task CROSS JOIN need
                   ON task = id WHERE state = 'assigned' AND atoms > 0))")) {
      const Claim& claim = out.emplace_back(claim_of(candidate));
      if (!chained) unclaimed -= claim.expected(pace_);
    }
    std::vector<Claim> claims;
    for (const auto& [candidate, tasks] : links) {
      Claim& claim = claims.emplace_back(claim_of(candidate));
      claim.out = std::ranges::count(out, candidate, &Claim::candidate) > 0;
    }

    std::vector<Claim> chosen = affordable(claims, pace_, unclaimed);
    if (chosen.empty() && is_stalled()) chosen = last_chance(claims);
    std::vector<Claim> admitted = after_scouts(chosen, out, pace_, failure_streak(store_));
    if (admitted.size() < chosen.size()) {
      schedule_.notice = pace_.has_timed_any()
                             ? "a few candidates of each cell size go first, to time it"
                             : "a few cheap candidates go first, to try the command";
    }
    // With the longest chains first, the short ones fill the gaps at the end.
    if (!capacity_.is_local) {
      std::ranges::stable_sort(admitted, std::greater{}, [&](const Claim& claim) {
        return std::pair(claim.begun,
                         claim.expected(pace_) / setup_.resources_for(claim.forecast).cores);
      });
    }
    chain_pack_s_ = pack_seconds_for(admitted);
    for (const Claim& claim : admitted)
      if (!place_runs(claim, links.at(claim.candidate))) break;
  }

  /// A job that is slow to start takes enough work to make up for that, but no more than its share.
  double pack_seconds_for(const std::vector<Claim>& claims) const {
    constexpr double kFewestStarts = 4;
    constexpr double kMostStarts = 100;
    const double start_s = setup_.study->job_start_seconds();
    if (start_s == 0 || claims.empty()) return 0;
    const int cores = setup_.resources_for(claims.front().forecast).cores;
    double core_seconds = 0;
    for (const Claim& claim : claims) core_seconds += claim.expected(pace_);
    const int lanes = capacity_.max_cores > 0 ? capacity_.max_cores : capacity_.max_jobs * cores;
    return std::clamp(core_seconds / lanes, kFewestStarts * start_s, kMostStarts * start_s);
  }

  /// When nothing is affordable, what is left may still finish a begun candidate, or show that an
  /// untried estimate is too high.
  std::vector<Claim> last_chance(std::vector<Claim> claims) {
    const auto cost = [&](const Claim& claim) { return claim.expected(pace_); };
    unaffordable_ = cost(std::ranges::min(claims, {}, cost));
    std::erase_if(claims,
                  [&](const Claim& claim) { return !claim.begun && pace_.has_timed_any(); });
    if (claims.empty()) return {};
    return {std::ranges::min(claims, {}, cost)};
  }

  /// One job follows the whole chain, unless the runs that are ready do better side by side: on
  /// this machine, where no job waits, and where they would not fit into the longest job.
  bool place_runs(const Claim& claim, const std::vector<ReadyTask>& tasks) {
    constexpr double kSingleRunMargin = 1.5;
    const Forecast& forecast = claim.forecast;
    const double pace = pace_.of_cell(forecast.atoms);
    const double margin = pace_.allowed_for_cell(forecast.atoms) / pace;
    std::vector<Work> runs;
    double ready_s = 0;
    for (const ReadyTask& task : tasks) {
      const bool outside = task.nature == Task::Nature::outside;
      Work& run = runs.emplace_back(single(task, outside ? forecast : Forecast{},
                                           outside ? pace : 1, kSingleRunMargin * margin));
      // A relaxation that runs out of time is continued, so it need not fit as a whole.
      if (is_stalled()) run.least_s = std::min(run.least_s, step_s(forecast, task));
      ready_s += run.expected_s;
    }
    const bool too_long = runs.size() > 1 && ready_s > 60.0 * runs.front().resources.minutes;
    if (capacity_.is_local || claim.out || too_long)
      return std::ranges::all_of(runs, [&](const Work& run) { return place(run); });
    return place(chain(claim, tasks, margin));
  }

  /// The time in which a run can make progress that lasts.
  double step_s(const Forecast& forecast, const ReadyTask& task) const {
    const ReadyTask step{.core_seconds = forecast.step_core_seconds,
                         .least_core_seconds = task.least_core_seconds};
    return kLeastMargin * step.expected(pace_.of_cell(forecast.atoms)) /
           setup_.resources_for(forecast).cores;
  }

  Work chain(const Claim& claim, const std::vector<ReadyTask>& tasks, double margin) {
    const Forecast& forecast = claim.forecast;
    const ReadyTask& hardest = *std::ranges::max_element(tasks, {}, &ReadyTask::least_core_seconds);
    const double usual = pace_.of_cell(forecast.atoms);
    // A run that has outlasted its estimate shows that the others will too.
    const double pace = hardest.least_core_seconds > 0 && hardest.nature == Task::Nature::outside
                            ? hardest.expected(usual) / hardest.core_seconds
                            : usual;
    const ReadyTask whole{
        .nature = Task::Nature::outside,
        .core_seconds = forecast.core_seconds,
        .strikes = std::ranges::max(tasks, {}, &ReadyTask::strikes).strikes,
        .memory_doublings = store_.value<int>("SELECT max(memory_doublings) FROM need CROSS JOIN "
                                              "task ON task = id WHERE candidate = ?",
                                              claim.candidate)};
    Work work = single(whole, forecast, pace, margin);
    work.tasks.resize(tasks.size());
    std::ranges::transform(tasks, work.tasks.begin(), &ReadyTask::id);
    work.chain = claim.candidate;
    work.alone = work.alone || !pace_.has_timed(forecast.atoms);
    // The job starts a run only with time to spare, so the last one needs that too.
    work.allowed_s += work.allowed_s / std::max(forecast.outside_runs, 1) / 2;
    if (is_stalled()) work.least_s = step_s(forecast, hardest);
    return work;
  }

  Store& store_;
  const Setup& setup_;
  executors::Capacity capacity_;
  Ledger ledger_;
  Pace pace_;
  Packer packer_;
  double left_;  ///< of the budget, beside the reservations of the jobs that are out
  bool idle_;
  double unaffordable_ = 0;  ///< the expected cost of work that the budget did not allow
  double chain_pack_s_ = 0;
  Schedule schedule_;
};

}  // namespace

std::optional<Schedule> make_schedule(Workspace& workspace) {
  const Setup& setup = *workspace.setup;
  const executors::Capacity capacity = setup.executor->capacity();
  const auto [jobs, cores, seats] = *workspace.store.first<int, int, int>(
      "SELECT count(*), total(cores), total(seated) FROM job CROSS JOIN batch ON batch = token "
      "WHERE open");
  if (jobs >= capacity.max_jobs) return std::nullopt;
  Packer::Room room{
      .jobs = capacity.max_jobs - jobs, .seats_taken = seats, .timed = setup.is_timed()};
  if (capacity.max_cores > 0) room.cores = capacity.max_cores - cores;
  if (setup.settings.has("budget.core_hours")) {
    const Ledger ledger(workspace.store);
    room.core_seconds = (setup.settings.number("budget.core_hours") * units::kSecondsPerHour) -
                        ledger.spent() - ledger.committed();
  }
  return Scheduler(workspace, room, jobs == 0).run();
}

}  // namespace hteflow::campaign
