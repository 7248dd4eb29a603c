// Quantizing with a scale for each row, block or tile, which reads x once.
#include "common/registry.h"
#include "quantize/blocks.h"
#include "quantize/encoder.cuh"
#include "quantize/whole_tensor.cuh"

namespace opgate::kernels::quantize {

constexpr int chunk_threads = 256;
constexpr int octets_in_flight = 4;
constexpr int chunk_values = chunk_threads * octets_in_flight * octet;
constexpr int kept_octets = 8;

__device__ inline std::int64_t column_in(std::int64_t chunk, int turn) {
  return chunk * chunk_values + (turn * chunk_threads + static_cast<int>(threadIdx.x)) * octet;
}

/// Blocks of 2^block_bits values within a row, which neighbouring lanes share.
template <class Encoder>
__global__ void __launch_bounds__(chunk_threads)
    quantize_short_blocks(Encoder encoder, unsigned chunks, int block_bits) {
  const std::int64_t row = blockIdx.x / chunks;
  const std::int64_t chunk = blockIdx.x % chunks;
  const std::int64_t first_scale = row * (((encoder.width - 1) >> block_bits) + 1);
  const int lanes = (1 << block_bits) / octet;
  typename Encoder::Values values[octets_in_flight];
#pragma unroll
  for (int turn = 0; turn < octets_in_flight; ++turn)
    values[turn] = encoder.load(row, column_in(chunk, turn));
#pragma unroll
  for (int turn = 0; turn < octets_in_flight; ++turn) {
    const std::int64_t col = column_in(chunk, turn);
    const float largest = warp_max(Encoder::largest_in(values[turn]), lanes);
    const bool writes = (threadIdx.x & (lanes - 1)) == 0 && col < encoder.width;
    encoder.store(row, col, values[turn],
                  encoder.scale_for(largest, first_scale + (col >> block_bits), writes));
  }
}

/// A block of threads for each row or tile. What its registers cannot hold is read again.
template <class Encoder>
__global__ void __launch_bounds__(chunk_threads, sizeof(typename Encoder::Values) > 16 ? 2 : 3)
    quantize_long_blocks(Encoder encoder, unsigned blocks_in_row, int octets) {
  constexpr int tile_octets = 128 / octet;
  const bool is_tile = encoder.format.rows > 1;
  const std::int64_t top = blockIdx.x / blocks_in_row * encoder.format.rows;
  const std::int64_t left = blockIdx.x % blocks_in_row * encoder.format.cols;
  const auto row_of = [&](unsigned i) { return top + (is_tile ? i / tile_octets : 0); };
  const auto col_of = [&](unsigned i) { return left + std::int64_t{is_tile ? i % tile_octets : i} * octet; };
  const auto load = [&](int i) { return encoder.load(row_of(i), col_of(i), i < octets); };
  const int rank = rows::Team::rank();
  const int size = rows::Team::size();

  typename Encoder::Values values[kept_octets];
#pragma unroll
  for (int turn = 0; turn < kept_octets; ++turn) values[turn] = load(turn * size + rank);
  float largest = 0;
#pragma unroll
  for (int turn = 0; turn < kept_octets; ++turn) largest = fmaxf(largest, Encoder::largest_in(values[turn]));
  for (int i = kept_octets * size + rank; i < octets; i += size)
    largest = fmaxf(largest, Encoder::largest_in(load(i)));

  const float inverse = encoder.scale_for(rows::Team::max(largest), blockIdx.x, rank == 0);
#pragma unroll
  for (int turn = 0; turn < kept_octets; ++turn) {
    values[turn].forget_conversions();
    if (const int i = turn * size + rank; i < octets)
      encoder.store(row_of(i), col_of(i), values[turn], inverse);
  }
  for (int i = kept_octets * size + rank; i < octets; i += size)
    encoder.store(row_of(i), col_of(i), load(i), inverse);
}

namespace {

/// An empty matrix still gets one block, which writes nothing.
unsigned grid_of(std::int64_t blocks) {
  if (blocks > INT32_MAX) throw Unsupported("the matrix needs more blocks than a grid holds");
  return static_cast<unsigned>(std::max<std::int64_t>(blocks, 1));
}

template <class Encoder>
std::function<void()> launches_for(const Call& call, const Encoder& encoder) {
  const BlockFormat format = encoder.format;
  if (format.rows == 0) return tensor_launch(call, encoder);
  const unsigned chunks = grid_of(ceil_div(encoder.width, chunk_values));
  cudaStream_t stream = call.stream();
  if (encoder.width == 0 || (format.rows == 1 && format.cols > 0)) {
    const int block_bits = std::ilogb(std::max<double>(format.cols, octet));
    return [=, grid = grid_of(encoder.height * chunks)] {
      quantize_short_blocks<<<grid, chunk_threads, 0, stream>>>(encoder, chunks, block_bits);
    };
  }
  const std::vector<std::int64_t> blocks = format.scale_shape(encoder.height, encoder.width);
  const std::int64_t octets = format.rows * ceil_div(format.cols == 0 ? encoder.width : format.cols, octet);
  if (octets > INT32_MAX / 2) throw Unsupported("the rows are too long");
  const std::int64_t threads =
      std::min<std::int64_t>(ceil_div(octets, kept_octets * warp_threads) * warp_threads, chunk_threads);
  return [=, grid = grid_of(blocks[0] * blocks[1]), in_row = grid_of(blocks[1])] {
    quantize_long_blocks<<<grid, threads, 0, stream>>>(encoder, in_row, static_cast<int>(octets));
  };
}

Prepared set_up_fused(const Call& call) {
  const Tensor x = call.tensor("x");
  const BlockScaled out = output_of(call);
  // Where no block ends early at the end of a row, the rows are taken as one.
  const bool is_flat = x.shape[0] == 0 || out.format.rows == 0 ||
                       (out.format.rows == 1 && out.format.cols > 0 && x.shape[1] % out.format.cols == 0);
  const std::int64_t height = is_flat ? 1 : x.shape[0];
  const std::int64_t width = is_flat ? x.elements() : x.shape[1];
  const auto launches = with_element_type(x.dtype, [&](auto element) {
    using T = decltype(element);
    const auto with = [&](auto aligned) {
      return launches_for(
          call, Encoder<T, decltype(aligned)::value>{x.data<T>(), out.values.data<std::uint8_t>(),
                                                     out.scales.pointer, height, width, out.format});
    };
    return width % octet == 0 ? with(std::true_type()) : with(std::false_type());
  });
  return runs([launches] {
    launches();
    check_launch("quantize");
  });
}

const Registration fused_registration([](Registry& registry) {
  Implementation fused = implementation("quantize", "fused", Device::cuda, set_up_fused);
  fused.workspace = [](const Problem& problem) {
    return format_of(problem).rows == 0 ? device_info().sms * sizeof(float) : 0;
  };
  registry.add(std::move(fused));
});

}  // namespace
}  // namespace opgate::kernels::quantize
