// Serves one of the two potentials to evaluators.py. Each request is a line of JSON on standard
// input. Each answer is a count and so many numbers, all as native doubles: the rows of one fit
// are a thousand million numbers, too many for text.

#include <iostream>

#include "hteflow/atomistic/nequix.hpp"
#include "hteflow/atomistic/relax.hpp"
#include "hteflow/base/error.hpp"
#include "hteflow/base/units.hpp"
#include "hteflow/elastic/fit.hpp"

namespace hteflow {
namespace {

class Server {
 public:
  Server(const std::string& kind, const std::string& file) {
    if (kind == "refractory10") {
      auto loaded = atomistic::load_refractory10(read_file(file), file);
      linear_ = loaded.get();
      potential_ = std::move(loaded);
    } else if (kind == "nequix") {
      potential_ = atomistic::load_nequix(atomistic::read_nequix(file), file);
    } else {
      throw InputError("'{}' is neither nequix nor refractory10", kind);
    }
  }

  void run() {
    std::size_t line_number = 1;
    for (std::string line; std::getline(std::cin, line); ++line_number) {
      numbers_.assign(1, 0);
      try {
        answer(Json::parse(line));
      } catch (const Json::exception& error) {
        throw InputError(Location{"standard input", line_number}, "{}", error.what());
      } catch (const Failure&) {
        numbers_.resize(1);  // an empty answer: the cell collapsed or did not converge
      }
      numbers_[0] = static_cast<double>(numbers_.size() - 1);
      std::cout << std::string_view(reinterpret_cast<const char*>(numbers_.data()),
                                    numbers_.size() * sizeof(double))
                << std::flush;
    }
  }

 private:
  template <class Matrix>
  void add(const Matrix& matrix) {
    for (const double x : matrix.template reshaped<Eigen::RowMajor>()) numbers_.push_back(x);
  }

  void answer(const Json& request) {
    const auto cell = request.get<crystal::Structure>();
    if (cell.size() == 0) throw InputError("a cell needs an atom");
    if (request.contains("force_atoms")) {
      add_rows(cell, request["force_atoms"]);
      return;
    }
    const auto free = static_cast<crystal::Freedom>(request.value("free", 0));
    atomistic::PotentialRelaxer relaxer(*potential_, {.force_eV_A = request.value("force", 1e-3)});
    const crystal::Frame frame = relaxer.relax({"", cell, free})->frame;
    numbers_.push_back(frame.energy_eV);
    add((frame.stress / units::kGpaPerEvA3).eval());
    add(frame.structure.cell);
    add(frame.structure.positions);
    add(frame.forces);
  }

  /// The terms of the energy; unless `force_atoms` is negative, also those of the six stresses and
  /// of the forces on so many atoms, by central differences.
  void add_rows(const crystal::Structure& cell, int force_atoms) {
    if (!linear_ || force_atoms > cell.size())
      throw InputError("rows need refractory10, and no more atoms than the cell has");
    numbers_ = linear_->energy_terms(cell);
    numbers_.insert(numbers_.begin(), 0);
    const auto add_slope = [&](double factor, const auto& changed) {
      constexpr double kStep = 1e-5;
      const std::vector<double> above = linear_->energy_terms(changed(kStep));
      const std::vector<double> below = linear_->energy_terms(changed(-kStep));
      for (std::size_t n = 0; n < above.size(); ++n)
        numbers_.push_back(factor * (above[n] - below[n]) / (2 * kStep));
    };
    for (int k = 0; k < 6 && force_atoms >= 0; ++k)
      add_slope(1 / cell.volume(), [&](double step) {
        return cell.deformed(elastic::stretch(step * crystal::Voigt::Unit(k)));
      });
    for (int n = 0; n < 3 * force_atoms; ++n)
      add_slope(-1, [&](double step) {
        crystal::Structure moved = cell;
        moved.positions(n / 3, n % 3) += step;
        return moved;
      });
  }

  std::unique_ptr<atomistic::Potential> potential_;
  const atomistic::LinearPotential* linear_ = nullptr;
  std::vector<double> numbers_;
};

}  // namespace
}  // namespace hteflow

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw hteflow::InputError("usage: serve_potential nequix|refractory10 FILE");
    hteflow::Server(argv[1], argv[2]).run();
  } catch (const std::exception& error) {
    std::cerr << "serve_potential: " << error.what() << '\n';
    return 1;
  }
}
