#include "attention/reference.h"

#include <numeric>

namespace opgate::kernels::attention {
namespace {

/// One head in fp64, converted once for all its queries.
class Head {
 public:
  Head(const Call& call, const Shape& shape, std::int64_t index)
      : shape_(shape),
        q_(rows_of(call.tensor("q"), index)),
        k_(rows_of(call.tensor("k"), index)),
        v_(rows_of(call.tensor("v"), index)) {}

  /// The weights of a query's keys, not yet divided by their sum.
  [[nodiscard]] std::vector<double> weights(int query) const {
    const double* q = &q_[shape_.start(0, query)];
    std::vector<double> scores(shape_.keys_for(query));
    for (int key = 0; key < shape_.keys_for(query); ++key) {
      scores[key] =
          shape_.scale * std::inner_product(q, q + shape_.head_size, &k_[shape_.start(0, key)], 0.0);
    }
    const double top = *std::max_element(scores.begin(), scores.end());
    for (double& score : scores) score = std::exp(score - top);
    return scores;
  }

  [[nodiscard]] std::vector<Terms> weighted_values(const std::vector<double>& weights) const {
    std::vector<Terms> columns(shape_.head_size);
    const double* value = v_.data();
    for (const double weight : weights) {
      for (Terms& terms : columns) terms.add(weight * *value++);
    }
    return columns;
  }

 private:
  [[nodiscard]] std::vector<double> rows_of(const Tensor& tensor, std::int64_t index) const {
    std::vector<double> values(shape_.start(1, 0));
    std::int64_t offset = shape_.start(index, 0);
    for (double& value : values) value = tensor.at(offset++);
    return values;
  }

  Shape shape_;
  std::vector<double> q_, k_, v_;
};

}  // namespace

double arithmetic_error(const Problem& problem) {
  // An error in a score is a relative error in its weight. Scores that count are near 2 on other inputs.
  const Shape shape(problem);
  double score = 2;
  if (problem.inputs() == level_probe) score = level_score;
  if (problem.inputs() == low_probe || problem.inputs() == high_probe) score = 2 * level_score;
  return score * rows::loop_error(problem.dtype(), shape.head_size) +
         rows::loop_error(problem.dtype(), shape.seq);
}

void reference(const Call& call, const std::vector<Expected>& outputs) {
  const Shape shape(call.problem());
  const Expectation expectation(call.problem());
  const Expected& out = outputs.at(0);
  for (std::int64_t i = 0; i < out.row_count;) {
    const std::int64_t index = out.row(i) / shape.seq;
    const Head head(call, shape, index);
    for (; i < out.row_count && out.row(i) / shape.seq == index; ++i) {
      const std::vector<double> weights = head.weights(static_cast<int>(out.row(i) % shape.seq));
      const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
      std::int64_t element = i * shape.head_size;
      for (const Terms& terms : head.weighted_values(weights))
        expectation.write(out, element++, terms, total);
    }
  }
}

}  // namespace opgate::kernels::attention
