#pragma once

#include "hteflow/campaign/lease.hpp"
#include "hteflow/campaign/workflow.hpp"
#include "hteflow/executors/executor.hpp"
#include "notifier.hpp"
#include "store.hpp"

namespace hteflow::campaign {

/// What a workflow's settings call for. Throws InputError if they cannot work.
struct Setup {
  Setup(const Studies& studies, Settings values, const fs::path& folder)
      : settings(std::move(values)),
        study(make_study(studies, settings)),
        resources(settings),
        executor(executors::make_executor(settings, folder)) {
    Notifier::validate(settings);
  }
  Setup(const Setup&) = delete;
  Setup& operator=(const Setup&) = delete;

  Settings settings;
  std::unique_ptr<Study> study;
  executors::ResourceTable resources;
  std::unique_ptr<executors::Executor> executor;
};

/// A campaign that is open for writing.
struct Workspace {
  Workspace(const Studies& all_studies, const fs::path& campaign);

  fs::path batch_folder(const std::string& token) const { return folder / "jobs" / token; }
  bool paused() { return !store.fact("pause").is_null(); }
  /// Ends submission until `resume`. The first reason stays. Call it within a transaction.
  void pause(const std::string& cause, const std::string& message);
  /// What `status` shows as the reason for waiting; empty for none.
  void set_notice(const std::string& message);

  const Studies& studies;
  fs::path folder;
  Lease lease;
  Store store;
  std::unique_ptr<Setup> setup;
  Notifier notifier;
};

}  // namespace hteflow::campaign
