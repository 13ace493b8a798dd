#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

namespace hteflow {

/// Objects keep their keys in the order of insertion, which is the order of exported columns.
using Json = nlohmann::ordered_json;

/// One line of JSON. Bytes that are not UTF-8 (job logs hold some) become U+FFFD; NaN becomes null.
std::string dump(const Json& value);

/// 32 hex digits that depend neither on key order nor on noise past ten significant digits.
std::string fingerprint(const Json& value);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

/// The member `key` of an object, or nothing if it is absent or null.
template <class T>
std::optional<T> member(const Json& object, const std::string& key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return std::nullopt;
  return found->template get<T>();
}

}  // namespace hteflow
