# What evaluators.py runs. tests/cli/test_fit_potential.py needs it too.
add_executable(serve_potential serve_potential.cpp)
target_link_libraries(serve_potential PRIVATE atomistic elastic)
