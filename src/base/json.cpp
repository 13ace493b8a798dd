#include "hteflow/base/json.hpp"

#include <fmt/format.h>

#include <cmath>
#include <iterator>
#include <map>

#include "hteflow/base/text.hpp"

namespace hteflow {
namespace {

void write_canonical(const Json& value, std::string& out) {
  if (value.is_object()) {
    std::map<std::string_view, const Json*> sorted;
    for (auto it = value.begin(); it != value.end(); ++it) sorted[it.key()] = &*it;
    out += '{';
    for (const auto& [key, item] : sorted) {
      fmt::format_to(std::back_inserter(out), "{}:{}", key.size(), key);
      write_canonical(*item, out);
    }
    out += '}';
  } else if (value.is_array()) {
    out += '[';
    for (const Json& item : value) write_canonical(item, out);
    out += ']';
  } else if (value.is_number_float()) {
    const auto number = value.get<double>();
    fmt::format_to(std::back_inserter(out), "{:.10g},", std::abs(number) < 1e-14 ? 0.0 : number);
  } else {
    out += dump(value) + ',';
  }
}

}  // namespace

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string fingerprint(const Json& value) {
  std::string canonical;
  write_canonical(value, canonical);
  return digest(canonical);
}

}  // namespace hteflow
