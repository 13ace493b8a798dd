#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace hteflow {

struct HttpRequest {
  std::string url;                   ///< http or https
  std::optional<std::string> body;   ///< POST if present; otherwise GET, following redirects
  std::vector<std::string> headers;  ///< "Name: value"
  double timeout_s = 10;
  std::size_t max_response_bytes = std::size_t{1} << 20;
};

/// The body of a 2xx answer. Anything else throws Error, whose text holds neither the URL nor a
/// header, as both may carry a secret.
std::string http_request(const HttpRequest& request);

}  // namespace hteflow
