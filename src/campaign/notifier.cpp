#include "notifier.hpp"

#include <cstdio>

#include "hteflow/base/http.hpp"

namespace hteflow::campaign {

void Notifier::validate(const Settings& settings) {
  // A frozen secret is read only when needed: a shared copy of a campaign may well lack it.
  const std::string url = settings.text("notify.url");
  if (!url.empty() && !url.starts_with("http://") && !url.starts_with("https://") &&
      !url.starts_with("secrets/")) {
    settings.reject("notify.url", "it must start with http:// or https://");
  }
  if (settings.text("notify.token").find_first_of("\r\n") != std::string::npos) {
    settings.reject("notify.token", "it holds a line break");
  }
}

void Notifier::send(const Settings& settings, const std::string& campaign, const std::string& event,
                    const std::string& text) {
  if (!settings.has("notify.url")) return;
  const std::string line = fmt::format("hteflow {}: {}", campaign, text);
  HttpRequest request{.body = line, .headers = {"Content-Type: text/plain; charset=utf-8"}};
  if (settings.text("notify.format") == "webhook") {
    request.body = dump({{"campaign", campaign}, {"event", event}, {"text", line}});
    request.headers = {"Content-Type: application/json"};
  }
  posts_.push_back(std::async(std::launch::async, [settings, request]() mutable {
    try {
      request.url = settings.secret("notify.url");
      if (settings.has("notify.token")) {
        request.headers.push_back("Authorization: Bearer " + settings.secret("notify.token"));
      }
      http_request(request);
    } catch (const Error& error) {
      std::fprintf(stderr, "hteflow: a notification was not delivered: %s\n", error.what());
    }
  }));
}

}  // namespace hteflow::campaign
