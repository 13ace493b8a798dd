#include "support/support.hpp"

namespace hteflow::test {

fs::path fixture(const std::string& name) { return fs::path(HTEFLOW_TESTS_DIR) / "data" / name; }

fs::path outside_data(const std::string& name) {
  return fs::path(std::getenv("HTEFLOW_TEST_DATA")) / name;
}

TempDir::TempDir() : path_(fs::temp_directory_path() / fs::unique_path("hteflow-%%%%%%%%")) {
  fs::create_directory(path_);
}

TempDir::~TempDir() {
  boost::system::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempDir::write(const std::string& name, std::string_view contents) const {
  const fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  write_file(file, contents);
  return file;
}

}  // namespace hteflow::test
