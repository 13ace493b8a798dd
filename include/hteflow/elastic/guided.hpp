#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hteflow/base/json.hpp"
#include "hteflow/elastic/protocol.hpp"

namespace hteflow::elastic {

/// A tensor of an expensive engine, for which a cheap potential chose where to look.
struct Guided {
  Measurement measurement;  ///< `evaluations` counts the expensive engine's alone
  /// Why the cells were relaxed in full after all; empty if they were not.
  std::string fallback;
  /// What the forces left on the ions, and strains taken one way, may still change in C11, C12 or
  /// C44; 0 after a fall-back.
  double error_GPa = 0;
  double largest_force_eV_A = 0;  ///< in the last point of any cell
  /// The cell is near an instability, so another path may lead to another minimum.
  bool soft = false;
  /// The labels of single cells that the engine had to relax by itself.
  std::vector<std::string> relaxed_in_full;
  /// As `error_GPa`, for any single element of the tensor. Unknown after a fall-back, and in advice
  /// that was stored without it.
  std::optional<double> element_error_GPa;
  /// The `guide` of the last advice, if its giver has signed it.
  std::optional<std::string> guide;
};

struct Accuracy {
  double stress_tolerance_GPa = 0.1;  ///< the reference's free stresses end below this
  /// Try six mixed strains before twelve. The engine must then treat the reference as it treats a
  /// strained cell, whatever symmetry it has.
  bool one_sided = true;
};

/// Gives what `advise` answers to a question; or nothing, and that is then scheduled.
using Advisor = std::function<std::optional<Json>(const Json& question, const std::string& label)>;

/// The protocol of `measure` from single points of `expensive`, with the same contract. It computes
/// nothing itself, so stored advice and points lead to the same requests on any machine.
std::optional<Guided> measure_guided(const crystal::Structure& ideal, const Options& options,
                                     const Accuracy& accuracy, Relaxer& expensive,
                                     const Advisor& advisor);

/// A relaxation in the same way. The energy is that of the last point, less what the forces that
/// are left would gain. The relaxer's own optimiser takes over where the guide fails.
std::optional<Relaxed> relax_guided(const Request& request, double stress_tolerance_GPa,
                                    Relaxer& expensive, const Advisor& advisor);

class Foresight;

/// Answers the questions of `measure_guided` and `relax_guided`. It keeps what the cheap potential
/// has said of the last cell, so keep one for all the rounds of an alloy. It belongs to one thread.
class Guide {
 public:
  /// A `wary` guide gives up where it takes a cell off its lattice, as the expensive engine may
  /// disagree and would then end in another minimum. It also gives up where it proves far stiffer
  /// than that engine, as it then takes the forces that are left for less than they are.
  enum class Stance { confident, wary };

  /// `cheap` is immediate, and outlives this.
  explicit Guide(Relaxer& cheap, Stance stance = Stance::confident);
  ~Guide();

  /// From the points so far: the next points, or the result, or the reason to fall back.
  Json advise(const Json& question);

 private:
  Relaxer* cheap_;
  Stance stance_;
  std::unique_ptr<Foresight> foresight_;
};

/// For a single question.
Json advise(const Json& question, Relaxer& cheap);

}  // namespace hteflow::elastic
