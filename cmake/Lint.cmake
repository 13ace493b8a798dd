# What scripts/lint checks. Most of clang-tidy's time goes into the templates of libraries, so the
# sources are gathered into three translation units, which are never built.
function(hteflow_lint_unit name)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_library(lint_${name} OBJECT EXCLUDE_FROM_ALL ${sources})
  set_target_properties(lint_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_UNIQUE_ID LINT_FILE)
  hteflow_expose_headers(lint_${name} cli PRIVATE)
  target_include_directories(lint_${name} PRIVATE tests)
  target_link_libraries(lint_${name} PRIVATE report hteflow_curl CLI11::CLI11 yaml-cpp::yaml-cpp)
  # Each program's main gets a name of its own.
  target_compile_definitions(lint_${name} PRIVATE main=LINT_FILE LLVMFuzzerTestOneInput=LINT_FILE
                             HTEFLOW_TESTS_DIR="tests")
endfunction()

hteflow_lint_unit(science src/base src/chem src/crystal src/calphad src/strength src/elastic
                  src/learn src/atomistic)
hteflow_lint_unit(campaigns src/codes src/executors src/campaign src/studies src/report src/cli)
hteflow_lint_unit(tests tests bench tools)
