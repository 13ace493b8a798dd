#include "hteflow/base/resources.hpp"

#include "hteflow/base/error.hpp"

namespace hteflow {

std::string_view resource(std::string_view name) {
  const auto found = resources().find(name);
  if (found == resources().end()) throw Error("there is no built-in file '{}'", name);
  return found->second;
}

}  // namespace hteflow
