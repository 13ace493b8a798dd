#include "hteflow/campaign/campaign.hpp"
#include "hteflow/campaign/lease.hpp"
#include "hteflow/campaign/reader.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/studies/studies.hpp"

namespace hteflow::cli {
namespace {

class Cancel : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("DIR", &folder_, "The campaign's folder");
  }

  int run(Output& output) override {
    const campaign::Reader reader(folder_);
    campaign::Lease::stop_holder(folder_);
    const int jobs = campaign::Campaign(studies::all_studies(), folder_).cancel();
    output.record(reader.status(), fmt::format("Jobs ended: {}. All results are kept.\n", jobs));
    return 0;
  }

 private:
  std::string folder_;
};

const Registered<Cancel> kCancel("cancel", Group::campaigns,
                                 "End a campaign's daemon and its jobs");

}  // namespace
}  // namespace hteflow::cli
