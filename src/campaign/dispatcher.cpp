#include "dispatcher.hpp"

#include <algorithm>

#include "hteflow/base/text.hpp"
#include "hteflow/base/units.hpp"
#include "settlement.hpp"

namespace hteflow::campaign {

using Outcome = executors::Submission::Outcome;

int Dispatcher::dispatch() {
  std::vector<Pack> packs = choose();
  std::ranges::stable_sort(packs, {}, [](const Pack& pack) {
    return std::tie(pack.resources.cores, pack.resources.memory_mb, pack.resources.minutes);
  });
  int submitted = 0;
  bool squeezed = false;
  turned_away_ = false;
  for (std::span<const Pack> rest = packs; !rest.empty() && !workspace_.paused();) {
    const auto unlike = std::ranges::find_if(
        rest, [&](const Pack& pack) { return pack.resources != rest.front().resources; });
    std::size_t size = std::min<std::size_t>(unlike - rest.begin(), portion_);
    if (size > 1) size = std::min<std::size_t>(size, workspace_.setup->executor->max_batch());
    const Outcome outcome = submit(rest.first(size));
    if (outcome == Outcome::too_many) {
      squeezed = true;
      portion_ = std::max<std::size_t>(size / 2, 1);
      if (size > 1) continue;
    }
    turned_away_ = outcome == Outcome::too_many || outcome == Outcome::unknown;
    if (turned_away_) break;
    if (outcome == Outcome::accepted) submitted += static_cast<int>(size);
    rest = rest.subspan(size);
  }
  if (!squeezed && portion_ < packs.size()) portion_ *= 2;
  return submitted;
}

std::vector<Pack> Dispatcher::choose() {
  Store& store = workspace_.store;
  const Setup& setup = *workspace_.setup;
  const executors::Appetite appetite = setup.executor->appetite();
  auto [jobs, cores, seats] = *store.first<int, int, int>(
      "SELECT count(*), total(cores), total(seated) FROM job CROSS JOIN batch ON batch = token "
      "WHERE open");
  if (jobs >= appetite.max_jobs) return {};

  const Ledger ledger(store);
  const bool has_budget = setup.settings.has("budget.core_hours");
  Packer packer(setup.resources, appetite,
                {appetite.max_jobs - jobs, seats, has_budget || !appetite.is_local});
  // By owner, so that a budget buys finished candidates and not the first step of all of them.
  store.scan<Id, std::string, Task::Nature, double, int, int, int, int>(
      R"(SELECT id, kind, nature, core_seconds, atoms, seats, strikes, memory_doublings
         FROM task WHERE state = 'pending' ORDER BY owner, id)",
      [&](Id id, const std::string& kind, Task::Nature nature, double estimate, int atoms,
          int max_seats, int strikes, int doublings) {
        // Even a task without an estimate takes room in its job.
        const double expected = std::max(ledger.calibrated(kind, estimate), 1e-3);
        return packer.add({id, nature == Task::Nature::outside, expected, atoms, max_seats,
                           strikes > 0, doublings});
      });
  std::vector<Pack> packs = packer.finish();

  double left = std::numeric_limits<double>::infinity();
  if (has_budget && !packs.empty()) {
    left = (setup.settings.number("budget.core_hours") * units::kSecondsPerHour) - ledger.spent() -
           ledger.committed();
  }
  for (std::size_t i = 0; i < packs.size(); ++i) {
    const double cost = ledger.reservation(packs[i].resources, packs[i].expected_s);
    cores += packs[i].resources.cores;
    if (cost > left && jobs == 0 && i == 0) {
      store.write([&] {
        workspace_.pause(
            "budget", fmt::format("the next job could cost {:.3g} core-hours and {:.3g} are left; "
                                  "raise budget.core_hours or lower executor.time",
                                  cost / units::kSecondsPerHour,
                                  std::max(left, 0.0) / units::kSecondsPerHour));
      });
    }
    if (cost > left || (appetite.max_cores > 0 && cores > appetite.max_cores)) packs.resize(i);
    left -= cost;
  }
  return packs;
}

Outcome Dispatcher::submit(std::span<const Pack> packs) {
  Store& store = workspace_.store;
  executors::Executor& executor = *workspace_.setup->executor;
  const std::string token = fs::unique_path("%%%%%%%%%%%%%%%%").string();
  const executors::Batch batch{token, workspace_.batch_folder(token),
                               static_cast<int>(packs.size()), packs.front().resources};
  store.write([&] { record_intent(batch, packs); });
  write_orders(batch);
  const executors::Submission submission = executor.submit(batch);
  if (submission.outcome == Outcome::unknown ||
      (submission.outcome == Outcome::too_many && batch.size == 1)) {
    workspace_.set_notice(submission.message);
  }
  store.write([&] {
    if (submission.outcome == Outcome::accepted) {
      store.run("UPDATE batch SET executor_id = ? WHERE token = ?", submission.id, token);
      store.run("UPDATE job SET released_at = ?, status = ? WHERE batch = ?",
                executors::wall_clock(), executor.appetite().is_local ? "running" : "waiting",
                token);
    } else if (submission.outcome != Outcome::unknown) {
      withdraw(batch);
    }
    // The token of a refusal stays known, so that the jobs are swept if we misread the message.
    if (submission.outcome == Outcome::too_many)
      store.run("DELETE FROM batch WHERE token = ?", token);
    if (submission.outcome != Outcome::refused) return;
    // If the site has no node with the memory that a task has grown to need, only that task fails.
    const auto has_grown = [&](const Pack& pack) {
      return store.value<bool>("SELECT memory_doublings FROM task WHERE id = ?",
                               pack.tasks.front());
    };
    if (!std::ranges::all_of(packs, has_grown))
      return workspace_.pause("refused", submission.message);
    for (const Pack& pack : packs) {
      fail_task(store, pack.tasks.front(), executors::kOutOfMemory,
                fmt::format("a job with {} MB was refused: {}", pack.resources.memory_mb,
                            submission.message));
    }
  });
  if (submission.outcome == Outcome::accepted) executor.release({submission.id});
  return submission.outcome;
}

void Dispatcher::record_intent(const executors::Batch& batch, std::span<const Pack> packs) {
  Store& store = workspace_.store;
  store.run("INSERT INTO batch (token, size, cores, memory_mb, minutes) VALUES (?, ?, ?, ?, ?)",
            batch.token, batch.size, batch.resources.cores, batch.resources.memory_mb,
            batch.resources.minutes);
  for (int place = 0; const Pack& pack : packs) {
    store.run("INSERT INTO job (batch, place, seated, expected_s) VALUES (?, ?, ?, ?)", batch.token,
              place++, pack.seated, pack.expected_s);
    const Id job = store.last_id();
    for (const Id task : pack.tasks) {
      const int number =
          1 + store.value<int>("SELECT max(number) FROM attempt WHERE task = ?", task);
      std::string folder;
      if (pack.outside) {
        const auto [owner, label] = *store.first<std::string, std::string>(
            R"(SELECT coalesce(name, 'review'), label FROM task
               LEFT JOIN candidate ON candidate.id = owner WHERE task.id = ?)",
            task);
        folder = fmt::format("runs/{}/{:06}-{}{}", folder_name(owner), task, folder_name(label),
                             number > 1 ? fmt::format("-try{}", number) : "");
      }
      store.run("INSERT INTO attempt (task, number, job, folder) VALUES (?, ?, ?, ?)", task, number,
                job, folder);
      store.run("UPDATE task SET state = 'assigned' WHERE id = ?", task);
    }
  }
}

void Dispatcher::write_orders(const executors::Batch& batch) {
  using std::string;
  Store& store = workspace_.store;
  const Setup& setup = *workspace_.setup;
  executors::JobOrder order{setup.settings.values(), batch.resources.cores};
  if (batch.resources.minutes > 0) order.limit_s = batch.resources.minutes * 60;
  order.enforce_limit = order.limit_s && setup.executor->appetite().is_local;
  order.launcher = setup.executor->launcher(order.cores);
  for (const auto& [job, place] :
       store.all<Id, int>("SELECT id, place FROM job WHERE batch = ?", batch.token)) {
    order.tasks.clear();
    for (auto& [id, kind, input, label, nature, estimate, atoms, folder, previous] :
         store.all<Id, string, string, string, Task::Nature, double, int, string, string>(
             R"(SELECT id, kind, input, label, nature, core_seconds, atoms, folder,
                  (SELECT folder FROM attempt WHERE task = id AND number = this.number - 1 AND cut_short)
                FROM attempt AS this CROSS JOIN task ON task = id WHERE job = ? ORDER BY owner, id)",
             job)) {
      order.tasks.push_back(
          {id, {kind, Json::parse(input), label, nature, estimate, atoms}, folder, previous});
    }
    executors::JobFolder(batch.folder, place).write(order);
  }
}

/// Undoes the intent of a batch that was turned away.
void Dispatcher::withdraw(const executors::Batch& batch) {
  Store& store = workspace_.store;
  store.run(R"(UPDATE task SET state = 'pending' WHERE id IN
               (SELECT task FROM job CROSS JOIN attempt ON job = id WHERE batch = ?))",
            batch.token);
  store.run("DELETE FROM attempt WHERE job IN (SELECT id FROM job WHERE batch = ?)", batch.token);
  store.run("DELETE FROM job WHERE batch = ?", batch.token);
  fs::remove_all(batch.folder);
}

}  // namespace hteflow::campaign
