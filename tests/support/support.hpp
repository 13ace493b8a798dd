#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "hteflow/base/error.hpp"
#include "hteflow/base/files.hpp"

namespace hteflow::test {

/// A file of tests/data.
fs::path fixture(const std::string& name);
/// A file below HTEFLOW_TEST_DATA, which holds other people's files. Use REQUIRE_OUTSIDE_DATA
/// first.
fs::path outside_data(const std::string& name);

/// An empty folder that is removed with the object.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const fs::path& path() const { return path_; }
  /// Writes a file into the folder and returns its path.
  fs::path write(const std::string& name, std::string_view contents) const;

 private:
  fs::path path_;
};

/// The message of the exception of type E that `action` throws; "no exception" if it throws none.
template <class E = InputError, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const E& error) {
    return error.what();
  }
  return "no exception";
}

}  // namespace hteflow::test

#define REQUIRE_OUTSIDE_DATA() \
  if (!std::getenv("HTEFLOW_TEST_DATA")) GTEST_SKIP() << "HTEFLOW_TEST_DATA is not set"
