#include <algorithm>

#include "hteflow/base/dispatch.hpp"
#include "nequix_model.hpp"

namespace hteflow::atomistic::nequix {
namespace {

constexpr int kMostChannels = 128;
constexpr int kLongestOrder = 2 * kDegrees - 1;

/// Calls `action` with the degree as a constant, so that loops over its orders are unrolled.
template <class Action>
void with_degree(int l, const Action& action) {
  if (l == 0) action(std::integral_constant<int, 0>());
  if (l == 1) action(std::integral_constant<int, 1>());
  if (l == 2) action(std::integral_constant<int, 2>());
  if (l == 3) action(std::integral_constant<int, 3>());
}

std::span<const Edge> edges_of(const Graph& graph, int atom) {
  return {graph.edges.data() + graph.first[atom], graph.edges.data() + graph.first[atom + 1]};
}

/// The loops, for packs P of one width.
///
/// A path's couplings do not depend on the neighbour. So the dense products of message and
/// harmonic are summed over the neighbours first, and the sparse couplings act once an atom.
template <class P>
struct Kernels {
  static constexpr int kLanes = P::kLanes;
  using Two = std::array<P, 2>;

  static void add_to(float* to, const P& more) { (P::load(to) + more).store(to); }

  static P spline(const std::array<float, 4>& weights, const float* knots, int stride) {
    return weights[0] * P::load(knots) + weights[1] * P::load(knots + stride) +
           weights[2] * P::load(knots + 2 * stride) + weights[3] * P::load(knots + 3 * stride);
  }

  template <int kRows>
  static void multiply_rows(const Sheet& from, int first, const Sheet& weights, int column,
                            Sheet& to) {
    const int depth = from.columns();
    const float* x = from.row(first);
    std::array<Two, kRows> sums{};
    for (int k = 0; k < depth; ++k) {
      const P left = P::load(weights.row(k) + column);
      const P right = P::load(weights.row(k) + column + kLanes);
#pragma GCC unroll 8
      for (int row = 0; row < kRows; ++row) {
        sums[row][0] += x[row * depth + k] * left;
        sums[row][1] += x[row * depth + k] * right;
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      add_to(to.row(first + row) + column, sums[row][0]);
      add_to(to.row(first + row) + column + kLanes, sums[row][1]);
    }
  }

  static void multiply(const Sheet& from, const Sheet& weights, Sheet& to) {
    constexpr int kRows = 6;
    for (int column = 0; column < weights.columns(); column += 2 * kLanes) {
      int row = 0;
      for (; row + kRows <= from.rows(); row += kRows)
        multiply_rows<kRows>(from, row, weights, column, to);
      for (; row < from.rows(); ++row) multiply_rows<1>(from, row, weights, column, to);
    }
  }

  /// For two packs of channels and one order m1, the sums for each m2.
  template <int kL2>
  static void sum_products(std::span<const Edge> edges, const Two* radial, const float* message,
                           std::ptrdiff_t per_atom, Two* out) {
    std::array<Two, 2 * kL2 + 1> sums{};
    for (const Edge& edge : edges) {
      const P left = (*radial)[0] * P::load(message + edge.to * per_atom);
      const P right = (*radial++)[1] * P::load(message + edge.to * per_atom + kLanes);
#pragma GCC unroll 8
      for (int m2 = 0; m2 <= 2 * kL2; ++m2) {
        sums[m2][0] += edge.y[kL2 * kL2 + m2] * left;
        sums[m2][1] += edge.y[kL2 * kL2 + m2] * right;
      }
    }
#pragma GCC unroll 8
    for (int m2 = 0; m2 <= 2 * kL2; ++m2) {
      out[m2][0].v = sums[m2][0].v;
      out[m2][1].v = sums[m2][1].v;
    }
  }

  static void gather_path(const Path& path, std::span<const Edge> edges, const Sheet& messages,
                          std::vector<Two>& radial, float* out, int out_stride) {
    const int channels = messages.columns();
    const int orders = 2 * path.l1 + 1;
    std::array<std::array<Two, kLongestOrder>, kLongestOrder> products;
    for (int channel = 0; channel < channels; channel += 2 * kLanes) {
      for (std::size_t n = 0; n < edges.size(); ++n) {
        const float* knots = path.radial.row(edges[n].knot) + channel;
        radial[n][0].v = spline(edges[n].spline.value, knots, channels).v;
        radial[n][1].v = spline(edges[n].spline.value, knots + kLanes, channels).v;
      }
      with_degree(path.l2, [&](auto l2) {
        for (int m1 = 0; m1 < orders; ++m1)
          sum_products<l2>(edges, radial.data(), messages.row(m1) + channel, orders * channels,
                           products[m1].data());
      });
      for (const auto& [m1, m2, m3, value] : path.couplings) {
        add_to(out + m3 * out_stride + channel, value * products[m1][m2][0]);
        add_to(out + m3 * out_stride + channel + kLanes, value * products[m1][m2][1]);
      }
    }
  }

  static void gather(const Layer& layer, const Graph& graph, const State& messages,
                     State& gathered) {
    std::vector<Two> radial;
    for (int atom = 0; atom + 1 < std::ssize(graph.first); ++atom) {
      const auto edges = edges_of(graph, atom);
      radial.resize(std::max(radial.size(), edges.size()));
      for (const Path& path : layer.paths) {
        Sheet& out = gathered[path.l3];
        gather_path(path, edges, messages[path.l1], radial,
                    out.row(atom * (2 * path.l3 + 1)) + path.first_output, out.columns());
      }
    }
  }

  /// `by_product` runs over packs of channels, then m1, then m2.
  template <int kL2>
  static void edge_back(const Edge& edge, const float* knots, const P* by_product, int orders,
                        int channels, const float* message, float* by_message,
                        std::array<P, 4>& by_edge) {
    std::array<float, 2 * kL2 + 1> y;
    std::copy_n(&edge.y[kL2 * kL2], y.size(), y.begin());
    const SplineWeights<float> weights = edge.spline;
    std::array<P, 2 * kL2 + 1> by_y{};
    P by_r{};
    for (int channel = 0; channel < channels; channel += kLanes) {
      const P radial = spline(weights.value, knots + channel, channels);
      P by_radial{};
      for (int at = channel; at < orders * channels; at += channels) {
        const P value = P::load(message + at);
        const P weighted = radial * value;
        P by_weighted{};
#pragma GCC unroll 8
        for (int m2 = 0; m2 <= 2 * kL2; ++m2, ++by_product) {
          by_weighted += y[m2] * *by_product;
          by_y[m2] += weighted * *by_product;
        }
        add_to(by_message + at, by_weighted * radial);
        by_radial += by_weighted * value;
      }
      by_r += by_radial * spline(weights.slope, knots + channel, channels);
    }
    by_edge[3] += by_r;
    if constexpr (kL2 > 0) {
#pragma GCC unroll 8
      for (int axis = 0; axis < 3; ++axis) {
        P sum{};
#pragma GCC unroll 8
        for (int m2 = 0; m2 <= 2 * kL2; ++m2)
          sum += edge.y_by_bond[kL2 * kL2 + m2][axis] * by_y[m2];
        by_edge[axis] += sum;
      }
    }
  }

  static void path_back(const Path& path, std::span<const Edge> edges, const Sheet& messages,
                        const float* by_out, int out_stride, Sheet& by_messages,
                        std::array<P, 4>* by_edge) {
    const int channels = messages.columns();
    const int orders = 2 * path.l1 + 1;
    const int harmonics = 2 * path.l2 + 1;
    std::array<P, kMostChannels / kLanes * kLongestOrder * kLongestOrder> by_product;
    std::fill_n(by_product.begin(), channels / kLanes * orders * harmonics, P{});
    for (int pack = 0; pack < channels / kLanes; ++pack)
      for (const auto& [m1, m2, m3, value] : path.couplings)
        by_product[(pack * orders + m1) * harmonics + m2] +=
            value * P::load(by_out + m3 * out_stride + pack * kLanes);
    with_degree(path.l2, [&](auto l2) {
      for (const Edge& edge : edges)
        edge_back<l2>(edge, path.radial.row(edge.knot), by_product.data(), orders, channels,
                      messages.row(edge.to * orders), by_messages.row(edge.to * orders),
                      *by_edge++);
    });
  }

  static void gather_back(const Layer& layer, const Graph& graph, const State& messages,
                          const State& by_gathered, State& by_messages,
                          std::span<EdgeGradient> by_edge) {
    std::vector<std::array<P, 4>> sums;
    for (int atom = 0; atom + 1 < std::ssize(graph.first); ++atom) {
      const auto edges = edges_of(graph, atom);
      sums.assign(edges.size(), {});
      for (const Path& path : layer.paths) {
        const Sheet& by_out = by_gathered[path.l3];
        path_back(path, edges, messages[path.l1],
                  by_out.row(atom * (2 * path.l3 + 1)) + path.first_output, by_out.columns(),
                  by_messages[path.l1], sums.data());
      }
      for (std::size_t n = 0; n < edges.size(); ++n)
        for (int k = 0; k < 4; ++k) by_edge[graph.first[atom] + n][k] += sums[n][k].sum();
    }
  }
};

template <class Action>
HTEFLOW_DISPATCH void with_narrow_packs(const Action& action) {
  action(Kernels<Pack<float>>());
}

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
template <class Action>
[[gnu::flatten, gnu::target("arch=x86-64-v4")]] void with_wide_packs(const Action& action) {
  action(Kernels<Pack<float, 64>>());
}

/// Wide packs are much faster with AVX-512, and slow without.
template <class Action>
void with_best_packs(const Action& action) {
  if (__builtin_cpu_supports("x86-64-v4") != 0) return with_wide_packs(action);
  with_narrow_packs(action);
}
#else
template <class Action>
void with_best_packs(const Action& action) {
  with_narrow_packs(action);
}
#endif

}  // namespace

void multiply(const Sheet& from, const Sheet& weights, Sheet& to) {
  with_best_packs([&](auto kernels) { decltype(kernels)::multiply(from, weights, to); });
}

void gather(const Layer& layer, const Graph& graph, const State& messages, State& gathered) {
  with_best_packs(
      [&](auto kernels) { decltype(kernels)::gather(layer, graph, messages, gathered); });
}

void gather_back(const Layer& layer, const Graph& graph, const State& messages,
                 const State& by_gathered, State& by_messages, std::span<EdgeGradient> by_edge) {
  with_best_packs([&](auto kernels) {
    decltype(kernels)::gather_back(layer, graph, messages, by_gathered, by_messages, by_edge);
  });
}

}  // namespace hteflow::atomistic::nequix
