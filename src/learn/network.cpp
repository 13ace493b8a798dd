#include <cmath>
#include <deque>
#include <functional>

#include "families.hpp"
#include "hteflow/base/random.hpp"
#include "numeric.hpp"

namespace hteflow::learn {
namespace {

/// Single precision is ample for a network's layers, and twice as fast.
using Layer = Eigen::MatrixXf;

/// Limited-memory BFGS with a backtracking line search. `loss` also fills in the gradient.
Vector minimize_lbfgs(const std::function<double(const Vector&, Vector&)>& loss, Vector x,
                      int iterations) {
  constexpr std::size_t kMemory = 10;
  struct Step {
    Vector move;
    Vector change;
    double curvature = 0;
    double share = 0;
  };
  std::deque<Step> history;
  Vector gradient(x.size());
  Vector next_gradient(x.size());
  double value = loss(x, gradient);
  for (int iteration = 0; iteration < iterations && gradient.cwiseAbs().maxCoeff() > 1e-4;
       ++iteration) {
    Vector direction = -gradient;
    for (Step& step : history) {
      step.share = step.move.dot(direction) / step.curvature;
      direction -= step.share * step.change;
    }
    direction *= history.empty() ? 1 / gradient.norm()
                                 : history[0].curvature / history[0].change.squaredNorm();
    for (std::size_t i = history.size(); i-- > 0;) {
      const Step& step = history[i];
      direction += (step.share - step.change.dot(direction) / step.curvature) * step.move;
    }
    double next = loss(x + direction, next_gradient);
    for (int halvings = 0; std::isnan(next) || next > value + 1e-4 * gradient.dot(direction);
         ++halvings) {
      if (halvings == 20) return x;
      direction /= 2;
      next = loss(x + direction, next_gradient);
    }
    Step step{direction, next_gradient - gradient};
    step.curvature = step.move.dot(step.change);
    if (step.curvature > 0) history.push_front(std::move(step));
    if (history.size() > kMemory) history.pop_back();
    x += direction;
    gradient = next_gradient;
    value = next;
  }
  return x;
}

/// A perceptron of ReLU layers on standardised inputs and target. The parameters are each layer's
/// weights, then its biases.
class Network : public Regressor {
 public:
  explicit Network(const FitRequest& request)
      : inputs_(Scaler::of(request.inputs.x)), target_(Scaler::of(request.y)) {
    sizes_.assign(static_cast<std::size_t>(request.spec["layers"]) + 2,
                  static_cast<Index>(request.spec["width"]));
    sizes_.front() = request.inputs.x.cols();
    sizes_.back() = 1;
    std::vector<Layer> values = first_layer(request.inputs);
    const Layer y = target_.apply(request.y).cast<float>();
    const double alpha = request.spec["alpha"];
    parameters_ =
        minimize_lbfgs([&](const Vector& point,
                           Vector& gradient) { return loss(point, y, alpha, values, gradient); },
                       glorot_start(request.seed), static_cast<int>(request.spec["iterations"]));
  }

  Network(const Json& saved, Index columns)
      : inputs_(Scaler::load(saved.at("inputs"), columns)),
        target_(Scaler::load(saved.at("target"), 1)),
        sizes_(saved.at("sizes").get<Indices>()) {
    require_intact(sizes_.size() > 1 && sizes_.front() == columns && sizes_.back() == 1 &&
                   std::ranges::min(sizes_) > 0 && std::ranges::max(sizes_) < 1'000'000);
    parameters_ = load_vector(saved.at("parameters"), offset(sizes_.size() - 1));
  }

  Prediction predict(const Inputs& inputs) const override {
    std::vector<Layer> values = first_layer(inputs);
    forward(parameters_.cast<float>(), values);
    return {values.back().cast<double>().array() * target_.scale[0] + target_.mean[0]};
  }

  Json save() const override {
    return {{"inputs", inputs_.save()},
            {"target", target_.save()},
            {"sizes", sizes_},
            {"parameters", to_list(parameters_)}};
  }

 private:
  Index offset(std::size_t layer) const {
    Index start = 0;
    for (std::size_t i = 0; i < layer; ++i) start += (sizes_[i] + 1) * sizes_[i + 1];
    return start;
  }

  Eigen::Map<const Layer> weights(const Eigen::VectorXf& all, std::size_t layer) const {
    return {all.data() + offset(layer), sizes_[layer], sizes_[layer + 1]};
  }

  std::vector<Layer> first_layer(const Inputs& inputs) const {
    std::vector<Layer> values(sizes_.size());
    values[0] = inputs_.apply(inputs.x).cast<float>();
    return values;
  }

  Vector glorot_start(std::uint64_t seed) const {
    Random random(seed);
    Vector start(offset(sizes_.size() - 1));
    for (std::size_t layer = 0; layer + 1 < sizes_.size(); ++layer) {
      const double bound = std::sqrt(6.0 / static_cast<double>(sizes_[layer] + sizes_[layer + 1]));
      for (Index i = offset(layer); i < offset(layer + 1); ++i)
        start[i] = random.uniform(-bound, bound);
    }
    return start;
  }

  void forward(const Eigen::VectorXf& all, std::vector<Layer>& values) const {
    for (std::size_t layer = 0; layer + 1 < sizes_.size(); ++layer) {
      Layer& out = values[layer + 1];
      out.noalias() = values[layer] * weights(all, layer);
      const float floor = layer + 2 < sizes_.size() ? 0 : std::numeric_limits<float>::lowest();
      const float* biases = all.data() + offset(layer + 1) - out.cols();
      for (Index j = 0; j < out.cols(); ++j)
        out.col(j) = (out.col(j).array() + biases[j]).max(floor);
    }
  }

  /// (squared error + alpha |weights|^2) / 2 per row, as scikit-learn defines it.
  double loss(const Vector& point, const Layer& y, double alpha, std::vector<Layer>& values,
              Vector& gradient) const {
    // Weights of dead units decay towards subnormal numbers, which are slow.
    const Eigen::VectorXf all = (point.array().abs() < 1e-10).select(0, point).cast<float>();
    forward(all, values);
    Layer error = values.back() - y;
    double sum = error.cast<double>().squaredNorm();
    for (std::size_t layer = sizes_.size() - 1; layer-- > 0;) {
      const Layer slope = values[layer].transpose() * error;
      const auto own = point.segment(offset(layer), slope.size());
      sum += alpha * own.squaredNorm();
      gradient.segment(offset(layer), slope.size()) = slope.reshaped().cast<double>() + alpha * own;
      gradient.segment(offset(layer) + slope.size(), error.cols()) =
          error.colwise().sum().transpose().cast<double>();
      if (layer == 0) break;
      error = error * weights(all, layer).transpose();
      const float* active = values[layer].data();
      float* back = error.data();
      for (Index i = 0; i < error.size(); ++i) back[i] = active[i] > 0 ? back[i] : 0;
    }
    gradient /= static_cast<double>(y.rows());
    return sum / static_cast<double>(2 * y.rows());
  }

  Scaler inputs_;
  Scaler target_;
  Indices sizes_;
  Vector parameters_;
};

}  // namespace

Fitted fit_network(const FitRequest& request) { return std::make_unique<Network>(request); }

Fitted load_network(const Json& saved, Index columns) {
  return std::make_unique<Network>(saved, columns);
}

}  // namespace hteflow::learn
