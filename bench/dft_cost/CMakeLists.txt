# The measuring half of bench/dft-cost. tests/cli/test_guided.py runs it too.
add_executable(count_evaluations count_evaluations.cpp)
target_link_libraries(count_evaluations PRIVATE studies CLI11::CLI11)
