// The steps of a layer of experts around its two products.
#pragma once

#include "opgate/call.hpp"

namespace opgate::kernels::moe {

/// May be passed to a kernel by value. A route is one of a token's `top_k` choices.
struct Dispatch {
  explicit Dispatch(const Problem& problem);
  /// Puts the buffers at `memory`, and gives their size.
  std::size_t place_at(void* memory);

  /// Routes the tokens, counts each expert's, and gathers them into `rows`, expert after expert.
  void queue_gathering(const Call& call) const;
  /// Sets `activated` to silu(gate) * up, from the two halves of each row of `projected`.
  void queue_activation(const Call& call) const;
  /// Adds up each token's `rows`.
  void queue_combining(const Call& call) const;

  Dtype dtype;
  std::int64_t tokens, hidden, inner, experts, top_k;
  std::int32_t* chosen = nullptr;  ///< each route's expert
  float* weights = nullptr;
  std::int32_t* places = nullptr;  ///< each route's row
  std::int32_t* counts = nullptr;
  void* rows = nullptr;  ///< the experts' inputs, and then their outputs
  void* projected = nullptr;
  void* activated = nullptr;
};

}  // namespace opgate::kernels::moe
