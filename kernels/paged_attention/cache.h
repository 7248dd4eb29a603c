// Where each sequence's keys and values lie.
#pragma once

#include "opgate/call.hpp"

namespace opgate::kernels::paged_attention {

/// The tensors of a call. May be passed to a kernel by value.
struct PagedCache {
  explicit PagedCache(const Call& call)
      : q(call.tensor("q")),
        k(call.tensor("k_cache")),
        v(call.tensor("v_cache")),
        pages(call.tensor("page_table")),
        lengths(call.tensor("lengths")) {}

  [[nodiscard]] OPGATE_HD std::int64_t heads() const { return q.shape[1]; }
  [[nodiscard]] OPGATE_HD std::int64_t head_size() const { return q.shape[2]; }
  [[nodiscard]] OPGATE_HD std::int64_t length(std::int64_t sequence) const {
    return lengths.data<std::int32_t>()[sequence];
  }
  /// The first element of a token's key or value, for a head of the query.
  [[nodiscard]] OPGATE_HD std::int64_t start(std::int64_t sequence, std::int64_t token,
                                             std::int64_t head) const {
    const std::int64_t page_size = k.shape[1];
    const std::int64_t page = pages.data<std::int32_t>()[sequence * pages.shape[1] + token / page_size];
    return ((page * page_size + token % page_size) * k.shape[2] + head / (heads() / k.shape[2])) *
           head_size();
  }

  Tensor q, k, v, pages, lengths;
};

}  // namespace opgate::kernels::paged_attention
