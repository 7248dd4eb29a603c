// Attention as two products on cuBLAS with a softmax between them. The scores of a long sequence fit in no
// card, so they are made a chunk at a time. The workspace holds cuBLAS's part, the scores, then the weights.
#include "attention/cuda.h"
#include "attention/weights.h"
#include "common/cuda_blas.h"
#include "common/registry.h"

namespace opgate::kernels::attention {
namespace {

constexpr std::int64_t most_scores = std::int64_t{1} << 26;

/// The first chunk, which no other is larger than: whole heads where one fits, else a part of one.
Chunk largest_chunk(const Shape& shape) {
  // Tensor cores want rows that start on 16-byte boundaries.
  const std::int64_t pitch = ceil_div(shape.seq, 8) * 8;
  const std::int64_t queries = std::min<std::int64_t>(most_scores / pitch, shape.seq);
  const std::int64_t heads = std::min({most_scores / (queries * pitch), shape.heads, std::int64_t{65535}});
  return {0, static_cast<int>(heads), 0, static_cast<int>(queries), shape.seq, static_cast<int>(pitch)};
}

std::size_t score_count(const Chunk& chunk) {
  return ceil_div(std::int64_t{chunk.heads} * chunk.queries * chunk.pitch, 256) * 256;
}

class ChunkedAttention {
 public:
  explicit ChunkedAttention(const Call& call)
      : shape_(call.problem()),
        largest_(largest_chunk(shape_)),
        q_(call.tensor("q")),
        k_(call.tensor("k")),
        v_(call.tensor("v")),
        out_(call.tensor("out")),
        handle_(cublas_for(call)),
        stream_(call.stream()),
        scores_(static_cast<float*>(call.workspace()) + cublas_workspace_bytes / sizeof(float)),
        weights_(scores_ + score_count(largest_)) {}

  void operator()() const {
    Chunk chunk = largest_;
    for (chunk.first_head = 0; chunk.first_head < shape_.heads; chunk.first_head += chunk.heads) {
      chunk.heads = static_cast<int>(std::min<std::int64_t>(largest_.heads, shape_.heads - chunk.first_head));
      for (chunk.first_query = 0; chunk.first_query < shape_.seq; chunk.first_query += chunk.queries) {
        chunk.queries = std::min(largest_.queries, shape_.seq - chunk.first_query);
        chunk.keys = shape_.keys_for(chunk.first_query + chunk.queries - 1);
        attend(chunk);
      }
    }
  }

 private:
  /// One row-major matrix for each head of a chunk.
  struct Matrices {
    void* data;
    Dtype dtype;
    int pitch;
    std::int64_t stride;
  };

  void attend(const Chunk& chunk) const {
    const auto rows_of = [&](const Tensor& tensor, int row) {
      char* data = tensor.data<char>() + shape_.start(chunk.first_head, row) * size_of(tensor.dtype);
      return Matrices{data, tensor.dtype, shape_.head_size, shape_.start(1, 0)};
    };
    const std::int64_t stride = std::int64_t{chunk.queries} * chunk.pitch;
    multiply(chunk, rows_of(q_, chunk.first_query), rows_of(k_, 0), CUBLAS_OP_T,
             {scores_, Dtype::f32, chunk.pitch, stride}, chunk.keys, shape_.head_size);
    launch_weights(scores_, weights_, q_.dtype, shape_, chunk, stream_);
    multiply(chunk, {weights_, q_.dtype, chunk.pitch, stride}, rows_of(v_, 0), CUBLAS_OP_N,
             rows_of(out_, chunk.first_query), shape_.head_size, chunk.keys);
  }

  /// c = a op(b). cuBLAS is column-major, so it is asked for the transpose.
  void multiply(const Chunk& chunk, const Matrices& a, const Matrices& b, cublasOperation_t op,
                const Matrices& c, int columns, int depth) const {
    check(cublasGemmStridedBatchedEx(handle_, op, CUBLAS_OP_N, columns, chunk.queries, depth,
                                     scalar_one(Dtype::f32), b.data, cuda_type(b.dtype), b.pitch, b.stride,
                                     a.data, cuda_type(a.dtype), a.pitch, a.stride, scalar_zero(Dtype::f32),
                                     c.data, cuda_type(c.dtype), c.pitch, c.stride, chunk.heads,
                                     CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
          "cublasGemmStridedBatchedEx");
  }

  Shape shape_;
  Chunk largest_;
  Tensor q_, k_, v_, out_;
  cublasHandle_t handle_;
  cudaStream_t stream_;
  float* scores_;
  void* weights_;
};

}  // namespace

std::size_t unfused_workspace(const Problem& problem) {
  const std::size_t scores = score_count(largest_chunk(Shape(problem)));
  return cublas_workspace_bytes + scores * (sizeof(float) + size_of(problem.dtype()));
}

Prepared set_up_unfused(const Call& call) {
  call.report_kernel("attention_unfused");
  return runs(ChunkedAttention(call));
}

}  // namespace opgate::kernels::attention
