#include "../driving.hpp"
#include "hteflow/campaign/reader.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/report/dashboard.hpp"
#include "hteflow/studies/studies.hpp"

namespace hteflow::cli {
namespace {

class Daemon : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("DIR", &folder_, "The campaign's folder");
    arguments.optional("--once", &once_, "Make one pass and end, in silence; for cron");
  }

  int run(Output& output) override {
    campaign::PassResult result;
    {
      campaign::Campaign campaign(studies::all_studies(), folder_);
      result = once_ ? campaign.pass() : campaign.run([] {});
      const bool written = fs::exists(fs::path(folder_) / report::kDatasetFile);
      if (result.changed || result.finished != written) refresh_dataset(folder_);
    }
    const Json status = campaign::Reader(folder_).status();
    output.record(status, "");
    if (result.paused) throw Error("paused: {}", status["pause"]["message"].get<std::string>());
    return 0;
  }

 private:
  std::string folder_;
  bool once_ = false;
};

const Registered<Daemon> kDaemon("daemon", Group::campaigns, "Advance a campaign in this process");

}  // namespace
}  // namespace hteflow::cli
