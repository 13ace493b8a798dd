#include "hteflow/campaign/lease.hpp"
#include "hteflow/campaign/reader.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"

namespace hteflow::cli {
namespace {

class Stop : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("DIR", &folder_, "The campaign's folder");
  }

  int run(Output& output) override {
    const campaign::Reader reader(folder_);
    const bool stopped = campaign::Lease::stop_holder(folder_);
    const Json status = reader.status();
    const int jobs = status["jobs"]["running"].get<int>() + status["jobs"]["waiting"].get<int>();
    output.record(status,
                  fmt::format("{}. Jobs left to go on: {}.\n",
                              stopped ? "The daemon has ended" : "No daemon was alive", jobs));
    return 0;
  }

 private:
  std::string folder_;
};

const Registered<Stop> kStop("stop", Group::campaigns,
                             "End a campaign's daemon and leave its jobs");

}  // namespace
}  // namespace hteflow::cli
