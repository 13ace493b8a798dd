#pragma once

#include <Eigen/Core>

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pack.hpp"
#include "spline.hpp"

/// docs/potentials.md outlines the network.
namespace hteflow::atomistic::nequix {

inline constexpr int kDegrees = 4;  ///< l = 0 to 3
inline constexpr int kHarmonics = kDegrees * kDegrees;
inline constexpr double kCutoffA = 6;
inline constexpr int kIntervals = 232;  ///< of the radial splines, from 0 to the cutoff
/// Every count of channels is a multiple of this, so that no loop has a remainder.
inline constexpr int kChannelStep = 32;

using Matrix = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A matrix of floats whose rows start on cache lines.
class Sheet {
 public:
  Sheet() = default;
  explicit Sheet(const Matrix& values) {
    clear(values.rows(), values.cols());
    array() = values;
  }

  /// Takes this size and is all zeros.
  void clear(int rows, int columns) {
    rows_ = rows;
    columns_ = columns;
    lines_.resize(static_cast<std::size_t>(rows) * columns / Line::kLanes);
    array().setZero();
  }

  int rows() const { return rows_; }
  int columns() const { return columns_; }
  float* row(std::ptrdiff_t n) { return numbers(lines_.data()) + n * columns_; }
  const float* row(std::ptrdiff_t n) const { return numbers(lines_.data()) + n * columns_; }
  Eigen::Map<Matrix> array() { return {row(0), rows_, columns_}; }
  Eigen::Map<const Matrix> array() const { return {row(0), rows_, columns_}; }

 private:
  using Line = Pack<float, 64>;

  int rows_ = 0;
  int columns_ = 0;
  std::vector<Line> lines_;
};

/// For each degree l, a sheet with 2l + 1 rows an atom and a column a channel.
using State = std::vector<Sheet>;

/// A linear map of the channels of each degree, and its transpose.
struct Mix {
  State forward;
  State backward;
};

/// One product of a neighbour's features of degree l1 with the harmonics of degree l2.
struct Path {
  struct Coupling {
    int m1;
    int m2;
    int m3;
    float value;
  };

  int l1 = 0;
  int l2 = 0;
  int l3 = 0;
  int first_output = 0;  ///< its first channel among those of degree l3
  std::vector<Coupling> couplings;
  Sheet radial;  ///< spline coefficients: a row a knot, from one before r = 0
};

struct Layer {
  Mix input;
  Mix output;
  Mix skip;
  std::vector<Path> paths;
  State norm;  ///< one row each
};

/// One term of a real spherical harmonic.
struct Monomial {
  int harmonic;
  std::array<int, 3> powers;
  double coefficient;
};

struct Model {
  std::vector<std::string> elements;
  std::vector<double> atom_energies_eV;  ///< with the model's shift
  std::array<Layer, 4> layers;
  Sheet readout;  ///< one row, in eV
  std::vector<Monomial> monomials;
};

Model read_model(std::string_view weights, const std::string& source);

/// A bond, with all that the layers need of its geometry.
struct Edge {
  int to;
  int knot;
  SplineWeights<float> spline;  ///< slopes are by r
  std::array<float, kHarmonics> y;
  std::array<std::array<float, 3>, kHarmonics> y_by_bond;
};

/// The edges of all atoms; those of atom i start at `first[i]`.
struct Graph {
  std::vector<Edge> edges;
  std::vector<int> first;
};

/// The derivative of the energy by the bond vector through the harmonics, and last by its length.
using EdgeGradient = std::array<float, 4>;

// The hot loops. Each adds to its results.

/// `to` += `from` times `weights`.
void multiply(const Sheet& from, const Sheet& weights, Sheet& to);
/// Sums the messages of each atom's neighbours along every path.
void gather(const Layer& layer, const Graph& graph, const State& messages, State& gathered);
/// From the derivatives of the energy by the sums of `gather`, those by its inputs.
void gather_back(const Layer& layer, const Graph& graph, const State& messages,
                 const State& by_gathered, State& by_messages, std::span<EdgeGradient> by_edge);

}  // namespace hteflow::atomistic::nequix
