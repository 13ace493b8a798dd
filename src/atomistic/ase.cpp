#include "hteflow/atomistic/ase.hpp"

#include <cstring>

#include "hteflow/base/error.hpp"
#include "hteflow/base/process.hpp"
#include "hteflow/base/resources.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/base/units.hpp"

namespace hteflow::atomistic {

class AseCalculator::Process {
 public:
  /// Each works in a folder of its own, as some calculators exchange files with another program.
  Process(const AseSetup& setup, int threads) : setup_(setup), python_(command(threads)) {}

  /// The first question.
  Json open(bool identify, const fs::path& log) {
    const auto names = split(setup_.calculator, ':');
    try {
      return ask({{"identify", identify},
                  {"module", names.front()},
                  {"callable", names.back()},
                  {"arguments", setup_.arguments},
                  {"folder", setup_.folder.string()}},
                 log);
    } catch (const Failure& failure) {
      throw Failure("launch", "{} does not start: {}", setup_.calculator, failure.what());
    }
  }

  Json ask(const Json& question, const fs::path& log) {
    constexpr std::string_view kMark = "hteflow-answer ";
    python_.write_line(dump(question));
    std::string printed;
    std::optional<std::string> line;
    while ((line = python_.read_line(setup_.timeout_s)) && !line->starts_with(kMark))
      if (!line->empty()) printed += *line + '\n';
    const ProcessResult ending = line ? ProcessResult() : python_.finish();
    printed += python_.take_errors();
    if (!log.empty() && !printed.empty()) append_file(log, printed);
    if (!line) fail(ending, printed);
    Json answer = Json::parse(line->substr(kMark.size()));
    if (answer.contains("cause"))
      throw Failure(answer["cause"], "{:.400}", answer["message"].get<std::string>());
    return answer;
  }

 private:
  Command command(int threads) const {
    Command command{.argv = setup_.python, .directory = scratch_.path()};
    command.argv.insert(command.argv.end(),
                        {"-c", std::string(resource("templates/ase/adapter.py"))});
    for (const char* name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"})
      command.environment[name] = std::to_string(threads);
    return command;
  }

  [[noreturn]] void fail(const ProcessResult& ending, std::string_view printed) const {
    if (ending.stopped)
      throw Failure("calculator_hung", "the calculator gave no answer in {:g} s (ase.timeout_s)",
                    setup_.timeout_s);
    const auto lines = split_lines(trim(printed));
    throw Failure("crash", "the calculator crashed ({}){}{:.200}",
                  ending.signal != 0 ? ::strsignal(ending.signal)
                                     : fmt::format("exit status {}", ending.exit_code),
                  lines.empty() ? "" : "; its last words: ", lines.empty() ? "" : lines.back());
  }

  const AseSetup& setup_;
  ScratchFolder scratch_;
  Coprocess python_;
};

/// The symbols travel with every cell, so one evaluator serves for any atoms.
class AseCalculator::Remote final : public Potential, public Evaluator {
 public:
  Remote(AseCalculator& calculator, int threads, fs::path log)
      : calculator_(&calculator), threads_(threads), log_(std::move(log)) {}

  std::string name() const override { return calculator_->setup_.calculator; }
  const std::vector<std::string>& elements() const override { return undeclared_; }
  std::unique_ptr<Evaluator> evaluator(const std::vector<std::string>& /*symbols*/) const override {
    return std::make_unique<Remote>(*this);
  }
  void evaluate(crystal::Frame& frame) override { calculator_->evaluate(frame, threads_, log_); }

 private:
  AseCalculator* calculator_;
  int threads_;
  fs::path log_;
  std::vector<std::string> undeclared_;
};

AseCalculator::AseCalculator(AseSetup setup) : setup_(std::move(setup)) {}

AseCalculator::~AseCalculator() = default;

AseIdentity AseCalculator::identify() const {
  const Json answer = Process(setup_, 1).open(true, {});
  return {answer.at("versions"), answer.at("arguments")};
}

std::unique_ptr<Potential> AseCalculator::potential(int threads, const fs::path& log) {
  return std::make_unique<Remote>(*this, threads, log);
}

void AseCalculator::evaluate(crystal::Frame& frame, int threads, const fs::path& log) {
  const crystal::Structure& cell = frame.structure;
  const std::scoped_lock lock(mutex_);
  // A failure takes the process with it, as the calculator may be left in any state.
  std::unique_ptr<Process> process = std::move(process_);
  if (!process) {
    process = std::make_unique<Process>(setup_, threads);
    process->open(false, log);
  }
  const Json answer = process->ask({{"symbols", cell.symbols},
                                    {"cell", crystal::rows_to_json(cell.cell)},
                                    {"positions", crystal::rows_to_json(cell.positions)}},
                                   log);
  process_ = std::move(process);
  frame.energy_eV = answer.at("energy");
  frame.forces = crystal::rows_from_json(answer.at("forces"), 3);
  for (int k = 0; k < 6; ++k)
    frame.stress[k] = answer.at("stress").at(k).get<double>() * units::kGpaPerEvA3;
}

}  // namespace hteflow::atomistic
