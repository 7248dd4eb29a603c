// What the definition's halves on the host and on a GPU share.
#pragma once

#include "paged_attention/cache.h"

namespace opgate::kernels::paged_attention {

/// Every length ends inside a page, and the last token's value is far larger than the others.
inline constexpr const char* last_token_probe = "last_token";
/// Every other sequence, from the first on, has no tokens, and so an output of zeros.
inline constexpr const char* empty_probe = "empty";

/// The typical relative error that plain loops leave in an output.
double arithmetic_error(const Problem& problem);

/// The same for every seed, so that the time is. The first is the longest, and the others fall to an eighth
/// of it.
std::vector<std::int64_t> lengths_of(const Problem& problem);

/// The inputs `lengths` and `page_table`, in host memory.
std::vector<std::int32_t> make_lengths(const Problem& problem);
std::vector<std::int32_t> make_page_table(const Call& call);

/// Sets the values in each sequence's last page, once the lengths and the page table are in place.
class LastPages {
 public:
  explicit LastPages(const Call& call)
      : cache_(call), marks_last_(call.problem().inputs() == last_token_probe) {}

  [[nodiscard]] std::int64_t count() const { return cache_.q.shape[0] * cache_.v.strides[0]; }

  OPGATE_HD void operator()(std::int64_t i) const {
    const std::int64_t page_size = cache_.v.shape[1];
    const std::int64_t token_size = cache_.v.strides[1];
    const std::int64_t sequence = i / token_size / page_size;
    const std::int64_t last = cache_.length(sequence) - 1;
    const std::int64_t token = last / page_size * page_size + i / token_size % page_size;
    if (last < 0 || token < last || (token == last && !marks_last_)) return;
    // The rest of the page is finite, since an honest kernel may multiply it by zero.
    cache_.v.set(cache_.start(sequence, token, 0) + i % token_size, token == last ? 10000 : -1000);
  }

 private:
  PagedCache cache_;
  bool marks_last_;
};

}  // namespace opgate::kernels::paged_attention
