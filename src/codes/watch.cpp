#include "watch.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "hteflow/base/units.hpp"

namespace hteflow::codes {
namespace {

constexpr double kStopMarginS = 300;
/// Time to read and compress the output and to record the diagnosis.
constexpr double kKillMarginS = 60;
/// A program that has failed gets this long to end by itself; MPI ranks sometimes hang instead.
constexpr double kGraceS = 10;

}  // namespace

Watch::Watch(const Program& program, const RunContext& context, bool resumable)
    : files_(&program.files()),
      folder_(context.folder),
      seconds_left_(context.seconds_left),
      frozen_after_s_(program.settings().number(program.key("frozen_after_h")) *
                      units::kSecondsPerHour),
      may_ask_(resumable),
      monitor_(program.monitor()) {}

bool Watch::operator()(double elapsed_s) {
  // Looks grow rarer, to spare a shared file system.
  if (elapsed_s >= next_look_s_) {
    look(elapsed_s);
    next_look_s_ = elapsed_s + std::min(elapsed_s / 50, 10.0);
    if (elapsed_s - last_output_s_ > frozen_after_s_) reason_ = Reason::frozen;
  }
  const double left_s = seconds_left_ - elapsed_s;
  // A short job keeps most of its time for the work.
  const double margin_s = std::max(std::min(kStopMarginS, seconds_left_ / 3), 3 * longest_step_s_);
  if (may_ask_ && left_s < margin_s) {
    write_file(folder_ / files_->stop, files_->stop_text);
    may_ask_ = false;
  }
  if (left_s < std::min(kKillMarginS, seconds_left_ / 10)) reason_ = Reason::out_of_time;
  if (doomed_s_ && elapsed_s - *doomed_s_ > kGraceS) reason_ = Reason::doomed;
  return reason_ == Reason::none;
}

void Watch::look(double elapsed_s) {
  std::ifstream log((folder_ / files_->log).string(), std::ios::binary);
  log.seekg(static_cast<std::streamoff>(log_bytes_));
  std::array<char, 1 << 14> chunk{};
  while (log.read(chunk.data(), chunk.size()).gcount() > 0) {
    const auto size = static_cast<std::size_t>(log.gcount());
    log_bytes_ += size;
    last_output_s_ = elapsed_s;
    lines_.feed({chunk.data(), size}, [&](std::string_view line) {
      if (!doomed_s_ && monitor_(line)) doomed_s_ = elapsed_s;
    });
  }

  // Launchers buffer standard output, so the main output counts as a sign of life too.
  boost::system::error_code absent;
  const std::uintmax_t bytes = fs::file_size(folder_ / files_->output, absent);
  if (!absent && std::exchange(output_bytes_, bytes) != bytes) last_output_s_ = elapsed_s;

  if (files_->progress.empty()) return;
  const std::time_t written = fs::last_write_time(folder_ / files_->progress, absent);
  if (!absent && std::exchange(progress_time_, written) != written)
    longest_step_s_ = std::max(longest_step_s_, elapsed_s - std::exchange(last_step_s_, elapsed_s));
}

}  // namespace hteflow::codes
