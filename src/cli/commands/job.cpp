#include "hteflow/executors/job.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/studies/studies.hpp"

namespace hteflow::cli {
namespace {

class Job : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("INDEX", &index_,
                       "The job's place in the batch, whose folder is the current one");
    arguments.optional("--elapsed", &elapsed_s_, "Seconds of its time limit that are gone");
  }

  int run(Output& /*output*/) override {
    std::optional<Settings> settings;
    std::unique_ptr<campaign::Study> study;
    const auto make_worker = [&](const Json& values, const fs::path& folder) {
      settings = campaign::restore_workflow(studies::all_studies(), values, folder);
      study = campaign::make_study(studies::all_studies(), *settings);
      return std::bind_front(&campaign::Study::run, study.get());
    };
    if (!executors::JobFolder(".", index_).run(make_worker, elapsed_s_)) {
      throw Error("this job has been started before, or given up; it does nothing");
    }
    return 0;
  }

 private:
  int index_ = 0;
  double elapsed_s_ = 0;
};

const Registered<Job> kJob("job", Group::hidden, "Run the tasks of one job");

}  // namespace
}  // namespace hteflow::cli
