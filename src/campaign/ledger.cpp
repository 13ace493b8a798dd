#include "ledger.hpp"

#include <algorithm>

namespace hteflow::campaign {

Ledger::Ledger(Store& store) : store_(store), allocations_(store.fact("allocations")) {
  if (allocations_.is_null()) allocations_ = Json::object();
  for (auto& [kind, pace] : store.all<std::string, double>(
           "SELECT kind, measured / estimated FROM pace WHERE estimated > 0")) {
    paces_[kind] = pace;
  }
}

double Ledger::spent() const {
  const Json spent = store_.fact("spent_core_s");
  return spent.is_null() ? 0 : spent.get<double>();
}

double Ledger::committed() const {
  double sum = 0;
  for (const auto& [cores, minutes, expected_s] :
       store_.all<int, Id, double>("SELECT cores, minutes, expected_s FROM job CROSS JOIN batch ON "
                                   "batch = token WHERE open")) {
    sum += reservation({.cores = cores, .minutes = minutes}, expected_s);
  }
  return sum;
}

double Ledger::to_come() const {
  return store_.value<double>(R"(
      WITH by_nature AS (SELECT outside, total(measured) / total(estimated) AS pace
                         FROM pace GROUP BY outside),
           work AS (SELECT runs_to_come > 0 AS outside, total(seconds_to_come) AS seconds
                    FROM candidate WHERE state = 'open' GROUP BY 1)
      SELECT total(seconds * coalesce(pace, 1)) FROM work LEFT JOIN by_nature USING (outside))");
}

double Ledger::reservation(const executors::Resources& resources, double expected_s) const {
  // SLURM looks at time limits twice a minute, and by default then allows 30 s before it kills.
  constexpr double kOverrunSeconds = 60;
  const int cores = allocation(resources.cores);
  return cores * (resources.minutes == 0
                      ? expected_s
                      : (static_cast<double>(resources.minutes) * 60) + kOverrunSeconds);
}

double Ledger::calibrated(const std::string& kind, double core_seconds) const {
  const auto pace = paces_.find(kind);
  return core_seconds * (pace == paces_.end() ? 1 : pace->second);
}

void Ledger::charge(double core_seconds) {
  store_.set_fact("spent_core_s", spent() + core_seconds);
}

void Ledger::note_allocation(int asked, int allocated) {
  if (allocated <= allocation(asked)) return;
  allocations_[std::to_string(asked)] = allocated;
  store_.set_fact("allocations", allocations_);
}

void Ledger::note_finished(Id task, double core_seconds) {
  store_.run(
      R"(INSERT INTO pace SELECT kind, nature = ?3, 1, core_seconds, ?2 FROM task WHERE id = ?1
                ON CONFLICT DO UPDATE SET tasks = tasks + 1,
                  estimated = estimated + excluded.estimated, measured = measured + ?2)",
      task, core_seconds, Task::Nature::outside);
}

}  // namespace hteflow::campaign
