#include <chrono>
#include <cmath>
#include <iostream>
#include <thread>

#include "hteflow/atomistic/dynamics.hpp"
#include "hteflow/atomistic/nequix.hpp"
#include "hteflow/atomistic/relax.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/base/files.hpp"
#include "hteflow/base/resources.hpp"
#include "hteflow/elastic/fit.hpp"
#include "standin.hpp"

namespace hteflow::standin {
namespace {

using crystal::Frame;
using crystal::Freedom;
using crystal::Structure;

/// A relaxation of the cell falls short by this share of its change of volume and reports no
/// stress, as one with a fixed set of plane waves does.
constexpr double kPulayShare = 0.1;

std::unique_ptr<atomistic::Potential> load_potential() {
  if (const std::string weights = variable("STANDIN_NEQUIX"); !weights.empty())
    return atomistic::load_nequix(read_file(weights), weights);
  return atomistic::load_refractory10(resource("db/refractory10.pot"), "db/refractory10.pot");
}

class Run {
 public:
  int execute() {
    if (fault_.effect == Fault::Effect::refuses) {
      writer_.refuse(fault_.text);
      return 1;
    }
    const double ibrion = input_.number("NSW", 0) > 0 ? input_.number("IBRION", 0) : -1;
    if (ibrion < 0) {
      step(potential_->evaluate(start()));
    } else if (ibrion == 0) {
      dynamics();
    } else if (ibrion == 6) {
      finite_differences();
    } else {
      relax();
    }
    // A crash often leaves the exit code at 0, and so proves nothing.
    if (!crashed_) writer_.footer();
    return 0;
  }

 private:
  const Structure& start() const { return input_.poscar.structure; }

  /// False if the run ends here.
  bool step(const Frame& frame, const crystal::Vectors& velocities = {}) {
    using enum Fault::Effect;
    const Fault::Effect effect = fault_.effect;
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::stod(variable("STANDIN_SECONDS", "0"))));
    writer_.step(frame);
    writer_.contcar(frame.structure, velocities);
    if (!fault_.text.empty())
      (effect == killed ? std::cerr : std::cout) << fault_.text << '\n' << std::flush;
    if (effect == hangs) std::this_thread::sleep_for(std::chrono::minutes(5));
    crashed_ = effect == dies || effect == killed || effect == torn || effect == hangs;
    if (crashed_) return false;
    if (effect != stops && !fs::exists("STOPCAR")) return true;
    writer_.line(" soft stop encountered!  aborting job ...");
    return false;
  }

  void relax() {
    const bool cell = input_.number("ISIF", 2) == 3;
    Frame end = relaxer_.relax({"run", start(), cell ? Freedom::cell : Freedom::ions})->frame;
    const double shortfall = std::pow(start().volume() / end.structure.volume(), kPulayShare / 3);
    end.structure = end.structure.deformed(shortfall * Eigen::Matrix3d::Identity());

    const crystal::Vectors moves = end.structure.positions - start().positions;
    const double stride_A = std::stod(variable("STANDIN_STRIDE", "1e9"));
    const int steps = 1 + static_cast<int>(moves.rowwise().norm().maxCoeff() / stride_A);
    for (int i = 0; i < steps; ++i) {
      Structure between = start();
      between.cell += (end.structure.cell - start().cell) * i / steps;
      between.positions += moves * i / steps;
      if (!step(potential_->evaluate(between))) return;
    }
    if (fault_.effect == Fault::Effect::ionic_unconverged || !step(end)) return;
    writer_.line(" reached required accuracy - stopping structural energy minimisation");
  }

  void finite_differences() {
    const Frame reference = potential_->evaluate(start());
    if (!step(reference)) return;
    std::vector<Frame> relaxed;
    for (int i = 0; i < 12; ++i) {
      const double size = (i % 2 == 0 ? 1 : -1) * input_.number("POTIM", 0.015);
      const Structure strained =
          start().deformed(elastic::stretch(size * crystal::Voigt::Unit(i / 2)));
      if (!step(potential_->evaluate(strained))) return;
      relaxed.push_back(relaxer_.relax({"strain", strained, Freedom::ions})->frame);
    }
    writer_.tensor(elastic::fit_strains(reference, relaxed).tensor);
  }

  /// Moves the atoms NBLOCK steps at a time, and reports the end of a block for each of its steps.
  void dynamics() {
    const auto steps = static_cast<int>(input_.number("NSW", 0));
    const auto block = static_cast<int>(input_.number("NBLOCK", 1));
    const double from_K = input_.number("TEBEG", 0);
    const auto temperature = [&](int done) {
      return std::lerp(from_K, input_.number("TEEND", from_K), 1.0 * done / steps);
    };
    const auto seed = std::stoull(input_.word("RANDOM_SEED", "0"));
    atomistic::Motion motion{{start()}, input_.poscar.velocities};
    for (int done = 0; done < steps; done += block) {
      const int count = std::min(block, steps - done);
      motion = atomistic::run_dynamics(*potential_, motion.frame.structure, motion.velocities,
                                       input_.masses_amu,
                                       {count, input_.number("POTIM", 1), temperature(done),
                                        temperature(done + count), 0.01, seed + done});
      for (int i = 0; i < count; ++i)
        if (!step(motion.frame, motion.velocities)) return;
    }
  }

  Input input_ = read_input();
  Fault fault_ = choose_fault(input_);
  Writer writer_{input_, fault_};
  std::unique_ptr<atomistic::Potential> potential_ = load_potential();
  atomistic::PotentialRelaxer relaxer_{*potential_};
  bool crashed_ = false;
};

}  // namespace
}  // namespace hteflow::standin

int main() {
  using namespace hteflow;
  // Like VASP, it writes its files from the first rank alone.
  if (standin::variable("OMPI_COMM_WORLD_RANK", standin::variable("SLURM_PROCID", "0")) != "0")
    return 0;
  try {
    if (const std::string log = standin::variable("STANDIN_LOG"); !log.empty())
      append_file(log, fs::current_path().string() + '\n');
    return standin::Run().execute();
  } catch (const std::exception& error) {
    std::cerr << "stand-in: " << error.what() << '\n';
    return 1;
  }
}
