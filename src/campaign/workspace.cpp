#include "workspace.hpp"

#include <unistd.h>

namespace hteflow::campaign {
namespace {

fs::path writable_campaign(const fs::path& folder) {
  for (const fs::path& path : {folder, Store::locate(folder)}) {
    if (::access(path.c_str(), W_OK) != 0) {
      throw Error("cannot write to {}: {}", path.string(), std::generic_category().message(errno));
    }
  }
  return fs::canonical(folder);
}

}  // namespace

Workspace::Workspace(const Studies& all_studies, const fs::path& campaign)
    : studies(all_studies),
      folder(writable_campaign(campaign)),
      lease(folder),
      store(folder / kDatabaseName, Store::Mode::write),
      setup(std::make_unique<Setup>(
          studies, restore_workflow(studies, store.fact("workflow"), folder), folder)) {
  store.guard_commits([this] { lease.verify(); });
}

void Workspace::pause(const std::string& cause, const std::string& message) {
  if (paused()) return;
  store.set_fact("pause", {{"cause", cause}, {"message", message}});
  store.log(kCampaign, "paused: " + message);
}

void Workspace::set_notice(const std::string& message) {
  const Json notice = message.empty() ? Json() : Json(message);
  if (store.fact("notice") == notice) return;
  store.write([&] {
    store.set_fact("notice", notice);
    if (!message.empty()) store.log(kCampaign, "waiting: " + message);
  });
}

}  // namespace hteflow::campaign
