#include <unistd.h>
#include <chrono>
#include <thread>

#include "../driving.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/report/dashboard.hpp"

namespace hteflow::cli {
namespace {

class Status : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("DIR", &folder_, "The campaign's folder");
    arguments.optional("--watch", &watch_, "Redraw until the campaign is no longer running");
  }

  int run(Output& output) override {
    const campaign::Reader reader(folder_);
    const bool in_place = watch_ && !output.json() && ::isatty(STDOUT_FILENO) != 0;
    for (std::string shown;; std::this_thread::sleep_for(std::chrono::seconds(in_place ? 1 : 5))) {
      Json status = reader.status();
      status["running"] = reader.running();
      const std::string text =
          output.json() ? dump(status) + '\n' : report::dashboard(reader, status, wants_colour());
      if (text != shown) Output::print(in_place ? "\033[H\033[J" + text : text);
      if (!watch_ || status["state"] != "running") return 0;
      shown = text;
    }
  }

 private:
  std::string folder_;
  bool watch_ = false;
};

const Registered<Status> kStatus("status", Group::results, "Show a campaign's dashboard");

}  // namespace
}  // namespace hteflow::cli
