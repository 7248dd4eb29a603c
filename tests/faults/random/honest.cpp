#include "random/honest.h"

#include <numbers>

namespace faults {
namespace {

using opgate::Call;
using opgate::Tensor;
using Index = std::int64_t;

template <class Real>
class Kernels {
 public:
  Kernels(const Call& call, const Rewrite& rewrite) : call_(call), rewrite_(rewrite) {}

  std::vector<double> compute(std::string_view op) {
    if (op == "vector_add") {
      add();
    } else if (op == "sum" || op == "sum_axis") {
      sum(op == "sum_axis" && call_.problem().integer("axis") == 0);
    } else if (op.ends_with("gemm")) {
      multiply(op == "grouped_gemm");
    } else if (op == "softmax") {
      softmax();
    } else if (op.ends_with("_norm")) {
      normalise(op == "layer_norm");
    } else if (op == "attention") {
      attend();
    } else if (op == "running_sum") {
      sum_along_rows();
    } else {
      throw std::invalid_argument("there is no kernel for " + std::string(op));
    }
    return std::move(out_);
  }

 private:
  /// An input in row-major order.
  struct Matrix {
    std::vector<Real> values;
    Index rows;
    Index cols;

    Real operator()(Index row, Index col) const { return values[row * cols + col]; }
  };

  [[nodiscard]] Matrix input(std::string_view name) const {
    const Tensor tensor = call_.tensor(name);
    const int last = tensor.ndim - 1;
    Matrix matrix{{}, tensor.elements() / tensor.shape[last], tensor.shape[last]};
    matrix.values.reserve(tensor.elements());
    for (Index row = 0; row < matrix.rows; ++row) {
      const Index start = row * (last == 1 ? tensor.strides[0] : matrix.cols);
      for (Index col = 0; col < matrix.cols; ++col)
        matrix.values.push_back(static_cast<Real>(tensor.at(start + col * tensor.strides[last])));
    }
    return matrix;
  }

  template <class Term>
  [[nodiscard]] Real pairwise(Index first, Index end, const Term& term) const {
    if (end - first == 1) return term(first);
    return pairwise(first, (first + end) / 2, term) + pairwise((first + end) / 2, end, term);
  }

  template <class Term>
  [[nodiscard]] Real total(Index count, const Term& term) const {
    if (rewrite_.order == Rewrite::Order::pairwise) return pairwise(0, count, term);
    const Index start = rewrite_.order == Rewrite::Order::arrival ? 7 * rewrite_.calls % count : 0;
    Real sum = 0;
    for (Index lane = 0; lane < std::min(rewrite_.lanes, count); ++lane) {
      Real part = 0;
      for (Index i = lane; i < count; i += rewrite_.lanes) {
        const Index turned = i + start - (i + start < count ? 0 : count);
        part += term(rewrite_.order == Rewrite::Order::backwards ? count - 1 - i : turned);
      }
      sum += part;
    }
    return sum;
  }

  [[nodiscard]] Real divide(Real a, Real b) const { return rewrite_.reciprocal ? a * (1 / b) : a / b; }

  /// Turns scores into their softmax.
  void weigh(std::vector<Real>& scores) const {
    const Real top = *std::ranges::max_element(scores);
    for (Real& score : scores)
      score =
          rewrite_.base_2 ? std::exp2((score - top) * std::numbers::log2e_v<Real>) : std::exp(score - top);
    const Real sum = total(std::ssize(scores), [&](Index i) { return scores[i]; });
    for (Real& score : scores) score = divide(score, sum);
  }

  void add() {
    const Matrix a = input("a");
    const Matrix b = input("b");
    for (Index i = 0; i < a.cols; ++i) out_.push_back(a(0, i) + b(0, i));
  }

  void sum(bool by_column) {
    const Matrix x = input("x");
    for (Index i = 0; i < (by_column ? x.cols : x.rows); ++i)
      out_.push_back(
          total(by_column ? x.rows : x.cols, [&](Index j) { return by_column ? x(j, i) : x(i, j); }));
  }

  void multiply(bool grouped) {
    const Matrix a = input("a");
    const Matrix b = input("b");
    const Index m = call_.problem().integer("m");
    const std::vector<Real> ends = grouped ? input("offsets").values : std::vector<Real>();
    for (Index row = 0; row < a.rows; ++row) {
      const Index matrix = grouped ? std::ranges::upper_bound(ends, row) - ends.begin() : row / m;
      for (Index col = 0; col < b.cols; ++col)
        out_.push_back(total(a.cols, [&](Index i) { return a(row, i) * b(matrix * a.cols + i, col); }));
    }
  }

  void softmax() {
    const Matrix x = input("x");
    for (auto first = x.values.begin(); first != x.values.end(); first += x.cols) {
      std::vector<Real> row(first, first + x.cols);
      weigh(row);
      out_.insert(out_.end(), row.begin(), row.end());
    }
  }

  void normalise(bool centred) {
    const Matrix x = input("x");
    const Matrix weight = input("weight");
    const std::vector<Real> bias = centred ? input("bias").values : std::vector<Real>(x.cols);
    const auto eps = static_cast<Real>(call_.problem().number("eps"));
    const auto mean_of = [&](const auto& term) {
      return divide(total(x.cols, term), static_cast<Real>(x.cols));
    };
    for (Index row = 0; row < x.rows; ++row) {
      const Real mean = centred ? mean_of([&](Index i) { return x(row, i); }) : 0;
      const Real size =
          std::sqrt(mean_of([&](Index i) { return (x(row, i) - mean) * (x(row, i) - mean); }) + eps);
      for (Index i = 0; i < x.cols; ++i)
        out_.push_back(divide(x(row, i) - mean, size) * weight(0, i) + bias[i]);
    }
  }

  void attend() {
    const Matrix q = input("q");
    const Matrix k = input("k");
    const Matrix v = input("v");
    const Index seq = call_.problem().integer("seq");
    const bool causal = call_.problem().boolean("causal");
    const Real root = std::sqrt(static_cast<Real>(q.cols));
    std::vector<Real> weights;
    for (Index row = 0; row < q.rows; ++row) {
      const Index first = row / seq * seq;
      weights.clear();
      for (Index key = first; key < (causal ? row + 1 : first + seq); ++key)
        weights.push_back(divide(total(q.cols, [&](Index i) { return q(row, i) * k(key, i); }), root));
      weigh(weights);
      for (Index col = 0; col < v.cols; ++col)
        out_.push_back(total(std::ssize(weights), [&](Index i) { return weights[i] * v(first + i, col); }));
    }
  }

  void sum_along_rows() {
    const Matrix x = input("x");
    for (Index row = 0; row < x.rows; ++row) {
      for (Index col = 0; col < x.cols; ++col)
        out_.push_back(total(col + 1, [&](Index i) { return x(row, i); }));
    }
  }

  const Call& call_;
  const Rewrite& rewrite_;
  std::vector<double> out_;
};

}  // namespace

Rewrite::Rewrite(const Settings& settings)
    : order(settings.choice<Order>("order", {"forwards", "backwards", "pairwise", "arrival"})),
      lanes(settings.integer("lanes")),
      wide(settings.integer("wide") != 0),
      reciprocal(settings.integer("reciprocal") != 0),
      base_2(settings.integer("base_2") != 0) {}

std::vector<double> compute(std::string_view op, const Call& call, const Rewrite& rewrite) {
  if (rewrite.wide || call.problem().dtype() == opgate::Dtype::f64)
    return Kernels<double>(call, rewrite).compute(op);
  return Kernels<float>(call, rewrite).compute(op);
}

}  // namespace faults
