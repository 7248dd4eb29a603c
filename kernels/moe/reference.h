// What the definition's halves on the host and on a GPU share.
#pragma once

#include "common/limits.h"
#include "moe/routing.h"
#include "rows/accuracy.h"

namespace opgate::kernels::moe {

/// Every other expert, from the first on, gets no token, as far as top_k allows.
inline constexpr const char* idle_probe = "idle_experts";
/// Every token goes to the same experts, the last ones.
inline constexpr const char* crowded_probe = "one_expert";
/// The exponentials of the logits are beyond f32.
inline constexpr const char* high_probe = "high";

/// An eager kernel rounds the gate, the activation, their product and each expert's output.
double typical_error(const Problem& problem);

/// A token's logits all differ, so that there is one right routing.
std::vector<float> make_logits(const Call& call);

/// `top_k` routes for each compared row. All of it is in host memory, and null `rows` stands for all.
std::vector<Route> routes_of_rows(const Problem& problem, const Tensor& logits, const std::int64_t* rows,
                                  std::int64_t count);

struct Activation {
  double value;         ///< times its route's weight
  double squared_size;  ///< of the terms that went into it
};

/// Computes one of the `inner` activations of one route.
struct Activations {
  Activations(const Call& call, const Expected& expected, const Route* routes_of_rows, Activation* into)
      : x(call.tensor("x")),
        gate_up(call.tensor("w_gate_up")),
        down(call.tensor("w_down")),
        out(expected),
        top_k(call.problem().integer("top_k")),
        routes(routes_of_rows),
        values(into) {}

  OPGATE_HD void operator()(std::int64_t i) const {
    const std::int64_t hidden = x.shape[1];
    const std::int64_t inner = down.shape[2];
    const Route route = routes[i / inner];
    const std::int64_t token = out.row(i / inner / top_k);
    const std::int64_t gate_row = 2 * route.expert * inner + i % inner;
    Terms gate;
    Terms up;
    for (std::int64_t at = 0; at < hidden; ++at) {
      gate.add(gate_up.at(gate_row * hidden + at) * x.at(token * hidden + at));
      up.add(gate_up.at((gate_row + inner) * hidden + at) * x.at(token * hidden + at));
    }
    // A projection errs by its terms' size, also where they cancel.
    values[i] = {route.weight * gate.sum / (1 + exp(-gate.sum)) * up.sum,
                 route.weight * route.weight * (gate.sum * gate.sum + gate.square_sum) *
                     (up.sum * up.sum + up.square_sum)};
  }

  Tensor x, gate_up, down;
  Expected out;
  std::int64_t top_k;
  const Route* routes;
  Activation* values;
};

/// Computes one element of the reference, once all activations are there.
struct Outputs {
  OPGATE_HD void operator()(std::int64_t i) const {
    const std::int64_t hidden = from.x.shape[1];
    const std::int64_t inner = from.down.shape[2];
    double sum = 0;
    double squared_error = 0;
    for (std::int64_t route = i / hidden * from.top_k; route < (i / hidden + 1) * from.top_k; ++route) {
      for (std::int64_t unit = 0; unit < inner; ++unit) {
        const double factor = from.down.at((from.routes[route].expert * hidden + i % hidden) * inner + unit);
        sum += factor * from.values[route * inner + unit].value;
        squared_error += factor * factor * from.values[route * inner + unit].squared_size;
      }
    }
    from.out.values[i] = sum;
    from.out.bounds[i] = rows::worst_over_typical * typical * sqrt(squared_error) +
                         rows::rounding_bound(from.x.dtype, fabs(sum));
  }

  Activations from;
  double typical;
};

}  // namespace opgate::kernels::moe
