#include <unistd.h>

#include <array>

#include "hteflow/base/error.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/report/server.hpp"

namespace hteflow::cli {
namespace {

class Serve : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("DIR", &folder_, "The campaign's folder");
    arguments.optional("--port", &options_.port, "On 127.0.0.1; 0 takes any that is free");
    arguments.optional("--no-token", &no_token_, "Let every user of this machine see the page");
    arguments.optional("--max-rows", &options_.limits.rows,
                       "A larger campaign is shown by a sample");
    arguments.optional("--scheil-paths", &options_.limits.scheil_paths,
                       "With calphad.scheil: how many of the best alloys get their path drawn");
  }

  int run(Output& output) override {
    if (!no_token_) options_.token = report::random_token();
    report::serve_page(folder_, options_, [&](int port) {
      const std::string url =
          fmt::format("http://127.0.0.1:{}/{}{}", port, no_token_ ? "" : "?token=", options_.token);
      output.record({{"url", url}, {"port", port}}, url + '\n');
      std::array<char, 256> host{};
      ::gethostname(host.data(), host.size() - 1);
      Output::note(
          fmt::format("From another machine, first run: ssh -N -L {0}:127.0.0.1:{0} {1}\nCtrl-C "
                      "ends the server.",
                      port, host.data()));
    });
    return 0;
  }

 private:
  std::string folder_;
  report::ServerOptions options_;
  bool no_token_ = false;
};

const Registered<Serve> kServe("serve", Group::results,
                               "Show the report live, on this machine or through an ssh tunnel");

}  // namespace
}  // namespace hteflow::cli
