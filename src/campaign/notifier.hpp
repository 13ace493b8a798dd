#pragma once

#include <future>
#include <string>
#include <vector>

#include "hteflow/base/settings.hpp"

namespace hteflow::campaign {

/// Posts messages in the background. Destroying it waits for them, up to their timeout.
class Notifier {
 public:
  static void validate(const Settings& settings);

  /// Does nothing unless `notify.url` is set. A failure is one line on standard error.
  void send(const Settings& settings, const std::string& campaign, const std::string& event,
            const std::string& text);

 private:
  std::vector<std::future<void>> posts_;
};

}  // namespace hteflow::campaign
