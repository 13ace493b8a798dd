#include "../driving.hpp"
#include "hteflow/campaign/lease.hpp"
#include "hteflow/campaign/reader.hpp"
#include "hteflow/cli/command.hpp"
#include "hteflow/cli/output.hpp"
#include "hteflow/studies/studies.hpp"

namespace hteflow::cli {
namespace {

class Resume : public Subcommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.required("DIR", &folder_, "The campaign's folder");
    arguments.optional("--wait", &wait_, "Stay in front and show progress");
    arguments.optional("--retry", &causes_, "Run again what failed with this cause, or all");
    arguments.optional("--set", &assignments_, "Change a key: a.b=VALUE");
    arguments.optional("--dry-run", &dry_run_, "Only say what --set would redo");
  }

  int run(Output& output) override {
    const bool changes = !dry_run_ && (!assignments_.empty() || !causes_.empty());
    const bool was_running = changes && stop_daemon();
    auto campaign = std::make_unique<campaign::Campaign>(studies::all_studies(), folder_);
    if (dry_run_) {
      const campaign::Effect effect = campaign->change(assignments_, true);
      output.record(
          {{"redone", effect.redone}, {"added", effect.added}, {"withdrawn", effect.withdrawn}},
          describe(effect) + '\n');
      return 0;
    }
    try {
      campaign->verify();
      if (!assignments_.empty()) Output::note(describe(campaign->change(assignments_, false)));
      for (const std::string& cause : causes_) {
        Output::note(fmt::format("{} failed candidates will run again", campaign->retry(cause)));
      }
    } catch (const InputError&) {
      campaign.reset();
      if (was_running) hand_to_daemon(folder_, output);
      throw;
    }
    campaign->unpause();
    if (changes) refresh_dataset(folder_);
    if (wait_) return drive(std::move(campaign), folder_, output);
    campaign.reset();
    return hand_to_daemon(folder_, output);
  }

 private:
  static std::string describe(const campaign::Effect& effect) {
    return fmt::format(
        "{} results depend on the change and are to be redone; {} candidates added, {} withdrawn",
        effect.redone, effect.added, effect.withdrawn);
  }

  bool stop_daemon() const {
    return campaign::Reader::is_campaign(folder_) && campaign::Lease::stop_holder(folder_);
  }

  std::string folder_;
  std::vector<std::string> causes_;
  std::vector<std::string> assignments_;
  bool wait_ = false;
  bool dry_run_ = false;
};

const Registered<Resume> kResume("resume", Group::campaigns,
                                 "Continue a campaign, with retries or other settings");

}  // namespace
}  // namespace hteflow::cli
