#include "softmax/cpu.h"

#include <cblas.h>

#include "attention/shape.h"
#include "common/cpu_support.h"
#include "common/registry.h"

namespace opgate::kernels::attention {
namespace {

/// Two products on OpenBLAS with a softmax between them, for a few queries at a time, in f32.
class BlockedAttention {
 public:
  explicit BlockedAttention(const Call& call)
      : shape_(call.problem()),
        q_(call.tensor("q")),
        k_(call.tensor("k")),
        v_(call.tensor("v")),
        out_(call.tensor("out")),
        keys_(shape_.start(1, 0)),
        values_(keys_.size()),
        rows_(shape_.start(0, block_queries)),
        scores_(std::int64_t{block_queries} * shape_.seq) {}

  void operator()() {
    for (std::int64_t head = 0; head < shape_.heads; ++head) {
      const float* keys = floats(k_, shape_.start(head, 0), shape_.seq, keys_);
      const float* values = floats(v_, shape_.start(head, 0), shape_.seq, values_);
      for (int first = 0; first < shape_.seq; first += block_queries) attend(head, first, keys, values);
    }
  }

 private:
  static constexpr int block_queries = 64;

  const float* floats(const Tensor& tensor, std::int64_t start, int rows, std::vector<float>& spare) const {
    return as_floats(tensor.pointer, tensor.dtype, start, shape_.start(0, rows), spare.data());
  }

  void attend(std::int64_t head, int first, const float* keys, const float* values) {
    const int queries = std::min(block_queries, shape_.seq - first);
    const int seen = shape_.keys_for(first + queries - 1);
    const int size = shape_.head_size;
    const std::int64_t start = shape_.start(head, first);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, queries, seen, size,
                static_cast<float>(shape_.scale), floats(q_, start, queries, rows_), size, keys, size, 0,
                scores_.data(), seen);
    for (int query = 0; query < queries; ++query) {
      float* row = scores_.data() + std::int64_t{query} * seen;
      const int own = shape_.keys_for(first + query);
      softmax::softmax_row(row, row, own);
      std::fill(row + own, row + seen, 0.0F);
    }
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, queries, size, seen, 1, scores_.data(), seen,
                values, size, 0, rows_.data(), size);
    narrow(rows_.data(), element_address(out_.pointer, out_.dtype, start), out_.dtype,
           shape_.start(0, queries));
  }

  Shape shape_;
  Tensor q_, k_, v_, out_;
  std::vector<float> keys_, values_;
  std::vector<float> rows_;  ///< a block's queries, and then its output
  std::vector<float> scores_;
};

Prepared set_up_openblas(const Call& call) {
  call.report_kernel("attention_blocked");
  return runs(BlockedAttention(call));
}

const Registration cpu_registration([](Registry& registry) {
  Implementation openblas = implementation("attention", "openblas", Device::cpu, set_up_openblas);
  openblas.library = true;
  registry.add(in_f32(openblas));
});

}  // namespace
}  // namespace opgate::kernels::attention
