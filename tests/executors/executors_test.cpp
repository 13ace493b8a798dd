#include "hteflow/executors/job.hpp"
#include "hteflow/executors/slurm_text.hpp"
#include "support/support.hpp"

namespace hteflow::executors {
namespace {

using State = Sighting::State;
using Outcome = Submission::Outcome;

Sighting sighted(const std::string& state, const std::string& reason = "None") {
  return slurm::read_jobs(fmt::format("7_3|{}|1-02:03:04|16|{}|hteflow-ab\n", state, reason)).at(0);
}

TEST(Slurm, AQueueLineIsRead) {
  const Sighting job = sighted("RUNNING");
  EXPECT_EQ(std::tie(job.token, job.id, job.index, job.cores), std::tuple("ab", "7_3", 3, 16));
  EXPECT_EQ(job.seconds, 86400 + 7200 + 180 + 4);
  EXPECT_TRUE(slurm::read_jobs("CLUSTER: x\n8|RUNNING|0:01|1|None|other\n"
                               "9_[1-4]|CANCELLED|0:00|1|None|hteflow-ab\n")
                  .empty());
}

TEST(Slurm, OnlyFinalStatesEndAJob) {
  for (const char* state : {"PENDING",      "CONFIGURING",   "POWER_UP_NODE",
                            "REQUEUED",     "REQUEUE_FED",   "EXPEDITING",
                            "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT",
                            "RUNNING",      "SUSPENDED",     "STOPPED",
                            "RESIZING",     "SIGNALING",     "STAGE_OUT",
                            "UPDATE_DB",    "COMPLETING",    "REVOKED",
                            "RD",           "INVENTED",      ""}) {
    EXPECT_THAT(sighted(state).state, testing::AnyOf(State::waiting, State::running)) << state;
  }
  for (const char* state : {"FAILED", "TIMEOUT", "OUT_OF_MEMORY", "DEADLINE", "CANCELLED",
                            "CANCELLED by 0", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL"}) {
    EXPECT_EQ(sighted(state).state, State::ended) << state;
    EXPECT_NE(sighted(state).cause, "") << state;
  }
  EXPECT_EQ(sighted("COMPLETED").cause, "");
  EXPECT_EQ(sighted("PENDING", "JobHeldUser").state, State::held);
  EXPECT_EQ(sighted("PENDING", "JobHeldAdmin").state, State::waiting);
  EXPECT_EQ(sighted("PENDING", "QOSMaxJobsPerUserLimit").state, State::waiting);
  EXPECT_EQ(sighted("PENDING", "QOSMaxWallDurationPerJobLimit").state, State::doomed);
}

TEST(Slurm, RefusalsAreToldApart) {
  const auto outcome = [](const std::string& first, const std::string& text) {
    return slurm::read_submission(
               {.exit_code = 1,
                .err = first + "\nsbatch: error: Batch job submission failed: " + text})
        .outcome;
  };
  const std::string policy =
      "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";
  EXPECT_EQ(outcome("", "Socket timed out on send/recv operation"), Outcome::unknown);
  EXPECT_EQ(outcome("", "Unable to contact slurm controller (connect failure)"), Outcome::unknown);
  EXPECT_EQ(outcome("", "Resource temporarily unavailable"), Outcome::too_many);
  EXPECT_EQ(outcome("AssocMaxSubmitJobLimit", policy), Outcome::too_many);
  EXPECT_EQ(outcome("QOSMaxWallDurationPerJobLimit", policy), Outcome::refused);
  EXPECT_EQ(outcome("", "Invalid partition name specified"), Outcome::refused);
  EXPECT_EQ(slurm::read_submission({.exit_code = 0, .out = "9;sandbox\n", .err = "retrying"}).id,
            "9");
  EXPECT_EQ(
      slurm::read_max_array("MaxArraySize   = 41\nSchedulerParameters = a,max_array_tasks=30,b"),
      30);
  EXPECT_EQ(slurm::read_max_array("MaxArraySize   = 0\n"), 1);
}

TEST(Resources, TimesAndSizesReadAsInTheSbatchManual) {
  for (const auto& [text, seconds] : std::vector<std::pair<const char*, double>>{{"30", 1800},
                                                                                 {"2:30", 150},
                                                                                 {"1:00:00", 3600},
                                                                                 {"1-12", 129600},
                                                                                 {"1-0:30", 88200},
                                                                                 {"1.5 H", 5400}}) {
    EXPECT_EQ(parse_duration(text), seconds) << text;
  }
  for (const char* bad : {"", "-1", "1:2:3:4", "h", "3 weeks"})
    EXPECT_FALSE(parse_duration(bad)) << bad;
  EXPECT_EQ(parse_memory("1.5 GB"), 1536);
  EXPECT_FALSE(parse_memory("16")) << "megabytes or gigabytes?";
}

class JobTest : public testing::Test {
 protected:
  JobTest() { job.write({.tasks = {{1, {"t", 10}}, {2, {"t", -1}}, {3, {"t", 30}}}}); }

  bool run_job() {
    const auto worker = [this](const Task& task, TaskContext&) -> Json {
      ++runs;
      if (task.input < 0) throw Failure("negative", "it is negative");
      return task.input.get<int>() + 1;
    };
    return job.run([&](const Json&, const fs::path&) { return worker; }, 0);
  }

  test::TempDir dir;
  JobFolder job{dir.path() / "jobs" / "token", 0};
  int runs = 0;
};

TEST_F(JobTest, RunsOnceAndGoesOnAfterAFailure) {
  EXPECT_TRUE(run_job());
  EXPECT_FALSE(run_job());
  EXPECT_FALSE(job.fence());
  EXPECT_EQ(runs, 3);
  const Journal journal = job.read_journal();
  EXPECT_EQ(journal.tasks.at(1).cause, "negative");
  EXPECT_EQ(journal.tasks.at(2).result, "31");
}

TEST_F(JobTest, NeverRunsOnceFenced) {
  EXPECT_TRUE(job.fence());
  EXPECT_TRUE(job.fence());
  EXPECT_FALSE(run_job());
  EXPECT_EQ(runs, 0);
}

TEST_F(JobTest, AJournalCutAnywhereHoldsNoFalseResult) {
  run_job();
  const fs::path file = job.path() / "journal.jsonl";
  for (auto size = fs::file_size(file) - 2; size > 0; --size) {
    fs::resize_file(file, size);
    const Journal journal = job.read_journal();
    EXPECT_FALSE(journal.seconds);
    for (const TaskRecord& record : journal.tasks) {
      if (record.ended && record.id != 2) {
        EXPECT_EQ(record.result, std::to_string((10 * record.id) + 1));
      }
    }
  }
}

}  // namespace
}  // namespace hteflow::executors
