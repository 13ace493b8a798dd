#pragma once

#include <memory>
#include <mutex>

#include "hteflow/atomistic/potential.hpp"
#include "hteflow/base/files.hpp"

namespace hteflow::atomistic {

/// How to start a calculator of the Atomic Simulation Environment.
struct AseSetup {
  std::vector<std::string> python;  ///< the words that start the interpreter
  std::string calculator;           ///< MODULE:CALLABLE
  Json arguments = Json::object();
  fs::path folder;         ///< holds the user's own modules, and relative paths start from it
  double timeout_s = 600;  ///< for its start, and for each evaluation
};

/// What decides a calculator's results, besides its name.
struct AseIdentity {
  Json versions;   ///< by package; a checksum for a module that was not installed
  Json arguments;  ///< with a checksum in the place of each file's path
};

/// One Python process that serves a calculator. It starts at the first evaluation, and again after
/// a failure. Threads take turns. templates/ase/adapter.py is its other end.
class AseCalculator {
 public:
  explicit AseCalculator(AseSetup setup);
  ~AseCalculator();

  /// Takes a process of its own, which does not load the calculator. Throws Failure("launch").
  AseIdentity identify() const;

  /// It must not outlive this. What the calculator prints is appended to `log`, unless that is
  /// empty. An evaluation throws Failure with one of the causes launch, crash, calculator_hung,
  /// calculator_error, not_finite and no_stress.
  std::unique_ptr<Potential> potential(int threads, const fs::path& log);

 private:
  class Process;
  class Remote;

  void evaluate(crystal::Frame& frame, int threads, const fs::path& log);

  AseSetup setup_;
  std::mutex mutex_;
  std::unique_ptr<Process> process_;
};

}  // namespace hteflow::atomistic
