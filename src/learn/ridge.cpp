#include <Eigen/Cholesky>

#include "families.hpp"
#include "hteflow/base/dispatch.hpp"
#include "hteflow/base/error.hpp"
#include "numeric.hpp"

namespace hteflow::learn {
namespace {

class Linear : public Regressor {
 public:
  Linear(Vector slopes, double intercept) : slopes_(std::move(slopes)), intercept_(intercept) {}

  Prediction predict(const Inputs& inputs) const override {
    return {(inputs.x * slopes_).array() + intercept_};
  }
  Json save() const override { return {{"slopes", to_list(slopes_)}, {"intercept", intercept_}}; }

 private:
  Vector slopes_;
  double intercept_;
};

/// exp(-gamma |a - b|^2), a row per row of `a` and a column per row of `b`.
HTEFLOW_DISPATCH void fill_gaussian_kernel(const Matrix& a, const Matrix& b, double gamma,
                                           double* kernel) {
  const Index n = a.rows();
  for (Index q = 0; q < b.rows(); ++q) {
    double* __restrict out = kernel + q * n;
    std::fill_n(out, n, 0.0);
    for (Index j = 0; j < a.cols(); ++j) {
      const double* column = a.data() + j * n;
      const double value = b(q, j);
      for (Index i = 0; i < n; ++i) out[i] += (column[i] - value) * (column[i] - value);
    }
  }
  for (Index i = 0; i < n * b.rows(); ++i) kernel[i] = exp_negative(gamma * kernel[i]);
}

Matrix gaussian_kernel(const Matrix& a, const Matrix& b, double gamma) {
  Matrix kernel(a.rows(), b.rows());
  fill_gaussian_kernel(a, b, gamma, kernel.data());
  return kernel;
}

Vector solve_ridge(Matrix gram, double ridge, const Vector& y) {
  gram.diagonal().array() += ridge;
  const Eigen::LLT<Eigen::Ref<Matrix>> factor(gram);
  if (factor.info() != Eigen::Success)
    throw Error("a ridge of {} is too small for these rows", ridge);
  return factor.solve(y);
}

class KernelRidge : public Regressor {
 public:
  explicit KernelRidge(const FitRequest& request)
      : scaler_(Scaler::of(request.inputs.x)),
        rows_(scaler_.apply(request.inputs.x)),
        gamma_(request.spec["gamma"]),
        mean_(request.y.mean()),
        weights_(solve_ridge(gaussian_kernel(rows_, rows_, gamma_), request.spec["alpha"],
                             request.y.array() - mean_)) {}

  KernelRidge(const Json& saved, Index columns)
      : scaler_(Scaler::load(saved.at("scaler"), columns)),
        rows_(load_matrix(saved.at("rows"), -1, columns)),
        gamma_(saved.at("gamma")),
        mean_(saved.at("mean")),
        weights_(load_vector(saved.at("weights"), rows_.rows())) {}

  Prediction predict(const Inputs& inputs) const override {
    const Matrix kernel = gaussian_kernel(rows_, scaler_.apply(inputs.x), gamma_);
    return {(kernel.transpose() * weights_).array() + mean_};
  }

  Json save() const override {
    return {{"scaler", scaler_.save()},
            {"rows", save_matrix(rows_)},
            {"gamma", gamma_},
            {"mean", mean_},
            {"weights", to_list(weights_)}};
  }

 private:
  Scaler scaler_;
  Matrix rows_;
  double gamma_;
  double mean_;
  Vector weights_;
};

}  // namespace

Fitted fit_linear(const FitRequest& request) {
  // Descriptors are left out, so that the model is a rule of mixtures with fitted end members.
  Matrix x = request.inputs.x;
  x.middleCols(request.inputs.elements, request.inputs.descriptors).setZero();
  const Scaler scaler = Scaler::of(x);
  const Matrix z = scaler.apply(x);
  // Fractions add up to one; a vanishing ridge picks the solution of least norm.
  const Vector centred = request.y.array() - request.y.mean();
  const Vector slopes = solve_ridge(z.transpose() * z, 1e-10 * z.rows(), z.transpose() * centred)
                            .cwiseQuotient(scaler.scale);
  return std::make_unique<Linear>(slopes, request.y.mean() - slopes.dot(scaler.mean));
}

Fitted load_linear(const Json& saved, Index columns) {
  return std::make_unique<Linear>(load_vector(saved.at("slopes"), columns), saved.at("intercept"));
}

Fitted fit_kernel_ridge(const FitRequest& request) {
  return std::make_unique<KernelRidge>(request);
}

Fitted load_kernel_ridge(const Json& saved, Index columns) {
  return std::make_unique<KernelRidge>(saved, columns);
}

Matrix kernel_ridge_path(const FitRequest& request, const std::vector<double>& values,
                         const Inputs& test) {
  const Scaler scaler = Scaler::of(request.inputs.x);
  const Matrix rows = scaler.apply(request.inputs.x);
  const Matrix gram = gaussian_kernel(rows, rows, request.spec["gamma"]);
  const Matrix cross = gaussian_kernel(rows, scaler.apply(test.x), request.spec["gamma"]);
  const Vector centred = request.y.array() - request.y.mean();
  Matrix path(test.rows(), values.size());
  for (Index i = 0; i < path.cols(); ++i) {
    path.col(i) = cross.transpose() * solve_ridge(gram, values[i], centred);
  }
  return path.array() + request.y.mean();
}

}  // namespace hteflow::learn
