#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "hteflow/base/json.hpp"
#include "hteflow/base/resources.hpp"
#include "hteflow/base/table.hpp"
#include "hteflow/base/text.hpp"
#include "hteflow/chem/composition.hpp"
#include "nequix_model.hpp"

namespace hteflow::atomistic::nequix {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int kModelElements = 89;
constexpr int kBesselFunctions = 8;
constexpr int kRadialWidth = 64;

/// The channels of each degree that a layer takes and gives.
struct Shape {
  std::vector<int> inputs;
  std::vector<int> outputs;
};

/// NumPy arrays of float32, back to back.
class Arrays {
 public:
  Arrays(std::string_view bytes, std::string source) : rest_(bytes), where_{std::move(source)} {}

  /// A matrix; with no rows given, a vector as one row.
  Matrix next(int rows, int columns) {
    constexpr std::string_view kMagic{"\x93NUMPY\x01\x00", 8};
    ++count_;
    const std::string_view start = take(kMagic.size() + 2);
    const std::string_view header =
        take(static_cast<unsigned char>(start[8]) + 256 * static_cast<unsigned char>(start[9]));
    const std::string shape =
        rows == 0 ? fmt::format("({},)", columns) : fmt::format("({}, {})", rows, columns);
    if (!start.starts_with(kMagic) || !contains(header, "'<f4'") ||
        !contains(header, "'fortran_order': False") || !contains(header, shape))
      throw InputError(where_, "array {} is not float32 of shape {}", count_, shape);
    Matrix matrix(std::max(rows, 1), columns);
    const std::string_view data = take(matrix.size() * sizeof(float));
    std::memcpy(matrix.data(), data.data(), data.size());
    if (!matrix.allFinite()) throw InputError(where_, "array {} is not finite", count_);
    return matrix;
  }

 private:
  std::string_view take(std::size_t size) {
    if (rest_.size() < size) throw InputError(where_, "the file ends inside array {}", count_);
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
  Location where_;
  int count_ = 0;
};

int padded_channels(int count) { return (count + kChannelStep - 1) / kChannelStep * kChannelStep; }

Matrix padded(const Matrix& matrix, int rows) {
  Matrix result = Matrix::Zero(rows, padded_channels(matrix.cols()));
  result.topLeftCorner(matrix.rows(), matrix.cols()) = matrix;
  return result;
}

/// The rows of one of the compiled-in tables of constants.
std::vector<std::vector<double>> constants(const std::string& name) {
  const Table table(resource(name), name, {"coefficient"});
  std::vector<std::vector<double>> rows(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row)
    for (std::size_t column = 0; column < table.columns().size(); ++column)
      rows[row].push_back(table.number(row, column).value());
  return rows;
}

std::vector<Path> paths_of(const Shape& shape) {
  static const auto rows = constants("db/nequix/coupling_coefficients.csv");
  std::vector<Path> paths;
  for (const std::vector<double>& row : rows) {
    const auto index = [&](int column) { return static_cast<int>(row[column]); };
    const Path path{index(0), index(1), index(2)};
    if (path.l1 >= std::ssize(shape.inputs) || path.l3 >= std::ssize(shape.outputs)) continue;
    if (paths.empty() || paths.back().l1 != path.l1 || paths.back().l2 != path.l2 ||
        paths.back().l3 != path.l3)
      paths.push_back(path);
    paths.back().couplings.push_back({index(3), index(4), index(5), static_cast<float>(row[6])});
  }
  return paths;
}

Eigen::MatrixXd silu(const Eigen::MatrixXd& x) { return x.array() / (1 + (-x.array()).exp()); }

/// Cubic B-spline coefficients of the radial network's outputs, a row a knot.
Matrix radial_splines(Arrays& arrays, int outputs) {
  Eigen::MatrixXd values(kIntervals + 5, kBesselFunctions);
  for (int row = 0; row < values.rows(); ++row) {
    const double x = std::clamp(std::abs(row - 2.0) / kIntervals, 1e-9, 1.0);
    const double envelope = 1 - std::pow(x, 6) * (28 - 48 * x + 21 * x * x);
    for (int n = 0; n < kBesselFunctions; ++n)
      values(row, n) = std::sin((n + 1) * std::numbers::pi * x) / (3 * kCutoffA * x) * envelope;
  }
  for (const int width : {kRadialWidth, kRadialWidth}) {
    const Eigen::MatrixXd weights = arrays.next(values.cols(), width).cast<double>();
    values = silu(values * weights);
  }
  // Undoes the smoothing of the B-splines to fourth order.
  const int knots = kIntervals + 3;
  const Eigen::MatrixXd sharpened =
      (8 * values.middleRows(1, knots) - values.topRows(knots) - values.bottomRows(knots)) / 6;
  const Eigen::MatrixXd weights = arrays.next(kRadialWidth, outputs).cast<double>();
  return (sharpened * weights).eval().cast<float>();
}

Mix read_mix(Arrays& arrays, const std::vector<int>& from, const std::vector<int>& to,
             double scale = 1) {
  Mix mix;
  for (std::size_t l = 0; l < std::min(from.size(), to.size()); ++l) {
    const Matrix weights = padded(arrays.next(from[l], to[l]), padded_channels(from[l])) *
                           static_cast<float>(scale / std::sqrt(from[l]));
    mix.forward.emplace_back(weights);
    mix.backward.emplace_back(weights.transpose());
  }
  return mix;
}

Layer read_layer(Arrays& arrays, const Shape& shape, double mean_neighbors) {
  Layer layer{.paths = paths_of(shape)};
  int radial_channels = 0;
  for (const Path& path : layer.paths) radial_channels += shape.inputs[path.l1];
  const Matrix splines = radial_splines(arrays, radial_channels);

  std::vector<int> gathered(shape.outputs.size());
  int column = 0;
  for (Path& path : layer.paths) {
    const int channels = shape.inputs[path.l1];
    path.radial = Sheet(padded(splines.middleCols(column, channels), splines.rows()));
    path.first_output = gathered[path.l3];
    gathered[path.l3] += channels;
    column += channels;
  }
  layer.input = read_mix(arrays, shape.inputs, shape.inputs);
  layer.output = read_mix(arrays, gathered, shape.outputs, 1 / std::sqrt(mean_neighbors));
  layer.skip = read_mix(arrays, shape.inputs, shape.outputs);
  for (const int channels : shape.outputs) layer.norm.emplace_back(arrays.next(0, channels));
  return layer;
}

struct Header {
  std::vector<int> atomic_numbers;
  double scale_eV = 0;
  double shift_eV = 0;
  double mean_neighbors = 0;
};

Header read_header(std::string_view line, const std::string& source) {
  try {
    const Json json = Json::parse(line);
    Header header{json.at("atomic_numbers"), json.at("scale"), json.at("shift"),
                  json.at("avg_n_neighbors")};
    std::ranges::sort(header.atomic_numbers);
    if (header.atomic_numbers.size() == kModelElements && header.mean_neighbors > 0 &&
        json.at("cutoff") == kCutoffA)
      return header;
    throw InputError(Location{source}, "not a model of 89 elements with a cutoff of 6 A");
  } catch (const Json::exception&) {
    throw InputError(Location{source}, "the first line is not the header of a Nequix model");
  }
}

}  // namespace

Model read_model(std::string_view weights, const std::string& source) {
  const std::string_view line = weights.substr(0, weights.find('\n'));
  const Header header = read_header(line, source);
  Arrays arrays(weights.substr(std::min(weights.size(), line.size() + 1)), source);
  Model model;
  const Matrix energies = arrays.next(0, kModelElements);
  for (int n = 0; n < kModelElements; ++n) {
    model.elements.emplace_back(chem::symbol_of(header.atomic_numbers[n]));
    model.atom_energies_eV.push_back(energies(0, n) + header.shift_eV);
  }
  const std::vector hidden{128, 64, 32, 32};
  const std::vector gated{256, 64, 32, 32};
  const std::array<Shape, 4> shapes{
      {{{kModelElements}, gated}, {hidden, gated}, {hidden, gated}, {hidden, {hidden[0]}}}};
  for (std::size_t n = 0; n < shapes.size(); ++n)
    model.layers[n] = read_layer(arrays, shapes[n], header.mean_neighbors);
  model.readout = Sheet(arrays.next(hidden[0], 1).transpose() *
                        static_cast<float>(header.scale_eV / std::sqrt(hidden[0])));
  for (const std::vector<double>& row : constants("db/nequix/real_harmonics.csv")) {
    const auto index = [&](int column) { return static_cast<int>(row[column]); };
    model.monomials.push_back(
        {index(0) * index(0) + index(1), {index(2), index(3), index(4)}, row[5]});
  }
  return model;
}

}  // namespace hteflow::atomistic::nequix
