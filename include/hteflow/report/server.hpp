#pragma once

#include <functional>
#include <string>

#include "hteflow/report/page.hpp"

namespace hteflow::report {

struct ServerOptions {
  int port = 0;       ///< on 127.0.0.1; 0 takes any that is free
  std::string token;  ///< every request must carry it, unless it is empty
  PageLimits limits;
};

/// Serves a campaign's live page until SIGINT or SIGTERM. `listening` is told the port first.
void serve_page(const fs::path& campaign, const ServerOptions& options,
                const std::function<void(int)>& listening);

}  // namespace hteflow::report
