#include "hteflow/base/http.hpp"

#include <algorithm>
#include <memory>

#include "hteflow/base/error.hpp"
#include "hteflow/base/text.hpp"

#ifdef HTEFLOW_LIBCURL
#include <curl/curl.h>
#else
#include "hteflow/base/json.hpp"
#include "hteflow/base/process.hpp"
#endif

namespace hteflow {
namespace {

struct HttpAnswer {
  long status = 0;
  std::string body;
};

#ifdef HTEFLOW_LIBCURL

HttpAnswer transfer(const HttpRequest& request) {
  struct Sink {
    HttpAnswer answer;
    std::size_t limit;
  } sink{{}, request.max_response_bytes};
  const curl_write_callback receive = [](char* data, std::size_t, std::size_t size, void* to) {
    auto& [answer, limit] = *static_cast<Sink*>(to);
    answer.body.append(data, size);
    return answer.body.size() > limit ? 0 : size;
  };
  curl_slist* list = nullptr;
  for (const std::string& header : request.headers) list = curl_slist_append(list, header.c_str());
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(list, curl_slist_free_all);
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout_s * 1000));
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, request.body ? 0L : 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &sink);
  if (request.body) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body->c_str());
  const CURLcode code = curl_easy_perform(curl);
  if (code == CURLE_WRITE_ERROR) throw Error("the answer is over {} bytes", sink.limit);
  if (code != CURLE_OK) throw Error("the request failed: {}", curl_easy_strerror(code));
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &sink.answer.status);
  return std::move(sink.answer);
}

#else

/// A static binary cannot link libcurl. The request reaches the program in a private file, because
/// arguments are visible to other users.
HttpAnswer transfer(const HttpRequest& request) {
  std::string config;
  const auto option = [&](std::string_view name, const std::string& value) {
    config += fmt::format("{} = {}\n", name, dump(value));
  };
  option("url", request.url);
  option("max-time", fmt::to_string(request.timeout_s));
  option("max-filesize", fmt::to_string(request.max_response_bytes));
  option("write-out", "%{http_code}");
  for (const std::string& header : request.headers) option("header", header);
  if (request.body) option("data-raw", *request.body);
  if (!request.body) config += "location\n";
  const ScratchFolder scratch;
  const fs::path file = scratch.path() / "request";
  write_private_file(file, config);
  const ProcessResult result =
      run_process({.argv = {"curl", "-q", "--silent", "--globoff", "--config", file.string()}},
                  request.timeout_s + 5);
  if (!result.ok()) throw Error("the request failed: curl exited with {}", result.exit_code);
  const std::size_t end = result.out.size() - 3;
  return {std::stol(result.out.substr(end)), result.out.substr(0, end)};
}

#endif

}  // namespace

std::string http_request(const HttpRequest& request) {
  if (!request.url.starts_with("http://") && !request.url.starts_with("https://")) {
    throw InputError("the address must start with http:// or https://");
  }
  const auto breaks_line = [](const std::string& header) {
    return header.find_first_of("\r\n") != std::string::npos;
  };
  if (std::ranges::any_of(request.headers, breaks_line)) {
    throw InputError("a header holds a line break");
  }
  HttpAnswer answer = transfer(request);
  if (answer.status / 100 != 2) throw Error("the server answered {}", answer.status);
  return std::move(answer.body);
}

}  // namespace hteflow
