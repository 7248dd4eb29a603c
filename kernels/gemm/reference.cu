// The reference of every matrix product on a GPU. It does not use cuBLAS, which it judges.
#include "common/partial_terms.cuh"
#include "common/registry.h"
#include "gemm/reference.h"

namespace opgate::kernels::gemm {
namespace {

constexpr int tile = 64;
constexpr int tile_depth = 16;
constexpr int side = 16;  ///< a block is side × side threads
constexpr int share = tile / side;

/// Sizes only feed the bounds, for which f32 is exact enough and twice as fast.
struct Factors {
  __device__ void put(int depth, int i, double value) {
    values[depth][i] = value;
    sizes[depth][i] = fabsf(static_cast<float>(value));
  }
  double values[tile_depth][tile + 1];
  float sizes[tile_depth][tile + 1];
};

/// A thread's outputs: rows threadIdx.y + side·i and columns threadIdx.x + side·j of the tile.
struct ThreadTerms {
  __device__ void add(const Factors& a, const Factors& b) {
#pragma unroll 2
    for (int depth = 0; depth < tile_depth; ++depth) {
      for (int i = 0; i < share; ++i) {
        for (int j = 0; j < share; ++j) {
          const int row = threadIdx.y + side * i;
          const int col = threadIdx.x + side * j;
          const float size = a.sizes[depth][row] * b.sizes[depth][col];
          sums[i][j] += a.values[depth][row] * b.values[depth][col];
          abs_sums[i][j] += size;
          square_sums[i][j] += size * size;
        }
      }
    }
  }
  double sums[share][share] = {};
  float abs_sums[share][share] = {};
  float square_sums[share][share] = {};
};

/// The rows of a tile, each with the matrix of b that it meets; -1 past the last.
struct TileRows {
  /// The first of these matrices after `matrix`, or -1.
  __device__ std::int64_t matrix_after(std::int64_t matrix) const {
    std::int64_t next = -1;
    for (const std::int64_t other : matrices) {
      if (other > matrix && (next < 0 || other < next)) next = other;
    }
    return next;
  }
  std::int64_t rows[tile];
  std::int64_t matrices[tile];
};

/// Rows that meet another matrix, and whatever lies past an edge, count as zero.
__device__ void load_factors(const ProductReference& from, const TileRows& of_tile, std::int64_t matrix,
                             std::int64_t first_depth, std::int64_t first_col, Factors& a, Factors& b) {
  for (int i = 0; i < share; ++i) {
    const int row = threadIdx.y + side * i;
    const std::int64_t a_depth = first_depth + threadIdx.x;
    const bool in_a = of_tile.matrices[row] == matrix && a_depth < from.product.k;
    a.put(threadIdx.x, row, in_a ? from.a(of_tile.rows[row], a_depth) : 0);

    const int col = threadIdx.x + side * i;
    const std::int64_t b_depth = first_depth + threadIdx.y;
    const bool in_b = first_col + col < from.product.n && b_depth < from.product.k;
    b.put(threadIdx.y, col, in_b ? from.b(matrix, b_depth, first_col + col) : 0);
  }
}

}  // namespace

/// Block (tile, part) takes its turns at the depth of one tile of the compared rows.
__global__ void __launch_bounds__(side* side, 2)
    product_reference(ProductReference from, PartialTerms partials) {
  __shared__ Factors a;
  __shared__ Factors b;
  __shared__ TileRows of_tile;
  const std::int64_t n = from.product.n;
  const std::int64_t first_row = blockIdx.x / ceil_div(n, tile) * tile;
  const std::int64_t first_col = blockIdx.x % ceil_div(n, tile) * tile;
  if (const int i = threadIdx.y * side + threadIdx.x; i < tile) {
    of_tile.rows[i] = first_row + i < from.rows() ? from.row(first_row + i) : -1;
    of_tile.matrices[i] = of_tile.rows[i] < 0 ? -1 : from.matrix_of(of_tile.rows[i]);
  }
  __syncthreads();

  // Each matrix has sums of its own, since a NaN in it would reach the rows that count as zero too.
  for (std::int64_t matrix = of_tile.matrix_after(-1); matrix >= 0; matrix = of_tile.matrix_after(matrix)) {
    ThreadTerms terms;
    for (std::int64_t depth = blockIdx.y * tile_depth; depth < from.product.k;
         depth += gridDim.y * tile_depth) {
      load_factors(from, of_tile, matrix, depth, first_col, a, b);
      __syncthreads();
      terms.add(a, b);
      __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < share; ++i) {
#pragma unroll
      for (int j = 0; j < share; ++j) {
        const int row = threadIdx.y + side * i;
        const std::int64_t col = first_col + threadIdx.x + side * j;
        if (of_tile.matrices[row] != matrix || col >= n) continue;
        partials.put((first_row + row) * n + col, blockIdx.y,
                     {terms.sums[i][j], terms.abs_sums[i][j], terms.square_sums[i][j]});
      }
    }
  }
}

namespace {

void reference_cuda(const Call& call, const std::vector<Expected>& outputs) {
  constexpr std::int64_t enough_blocks = 256;
  const ProductReference from(call, outputs[0]);
  const std::int64_t tiles = ceil_div(from.rows(), tile) * ceil_div(from.product.n, tile);
  const auto parts = static_cast<int>(
      std::clamp<std::int64_t>(enough_blocks / tiles, 1, ceil_div(from.product.k, 4 * tile_depth)));
  const PartialTerms partials(from.summation, from.expected, parts);
  product_reference<<<dim3(static_cast<unsigned>(tiles), parts), dim3(side, side), 0, call.stream()>>>(
      from, partials);
  check_launch("product_reference");
  partials.finish(call.stream());
}

const Registration reference_registration([](Registry& registry) {
  for (const char* op : {"gemm", "batched_gemm", "grouped_gemm"})
    registry.add_cuda_reference(op, reference_cuda);
});

}  // namespace
}  // namespace opgate::kernels::gemm
