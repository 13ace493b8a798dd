#pragma once

#include <cstdint>
#include <ctime>
#include <optional>

#include "hteflow/codes/lines.hpp"
#include "hteflow/codes/program.hpp"

namespace hteflow::codes {

/// Looks after a running program: asks it to stop before the job's time is up, and says when to
/// kill it.
class Watch {
 public:
  enum class Reason { none, frozen, out_of_time, doomed };

  /// Only a run that can be `resumed` gains from being asked to stop.
  Watch(const Program& program, const RunContext& context, bool resumable);

  /// False to kill the run.
  bool operator()(double elapsed_s);
  Reason reason() const { return reason_; }

 private:
  void look(double elapsed_s);

  const RunFiles* files_;
  fs::path folder_;
  double seconds_left_;
  double frozen_after_s_;
  bool may_ask_;
  Program::Monitor monitor_;
  LineSplitter lines_;
  Reason reason_ = Reason::none;

  double next_look_s_ = 0;
  std::uintmax_t log_bytes_ = 0;
  std::uintmax_t output_bytes_ = 0;
  double last_output_s_ = 0;
  std::time_t progress_time_ = 0;
  double last_step_s_ = 0;
  double longest_step_s_ = 0;
  std::optional<double> doomed_s_;
};

}  // namespace hteflow::codes
