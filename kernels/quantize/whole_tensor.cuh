// One scale for a whole tensor, which must all be read before any of it can be written. Meanwhile as much of
// it as fits waits in registers and shared memory. The rest is read again, from the end, which is still in
// L2.
#pragma once

#include <cooperative_groups.h>

#include "quantize/encoder.cuh"
#include "rows/team.cuh"

namespace opgate::kernels::quantize {

inline constexpr int tensor_threads = 512;

/// In each turn, every thread of the grid takes one octet. The first turns stay in registers, and the next
/// `shared_turns` in shared memory. `maxima` has room for one value a block.
template <class T, bool aligned, int register_turns>
__global__ void __launch_bounds__(tensor_threads, 1)
    quantize_tensor(Encoder<T, aligned> encoder, int turns, int shared_turns, float* maxima) {
  constexpr int in_flight = aligned ? 8 / sizeof(T) : 2;
  constexpr int later_in_flight = 2 * in_flight;  // once the registers are free
  // As they are, but constants free registers.
  encoder.format = {Dtype::f8e4m3, Dtype::f32};
  encoder.height = 1;
  extern __shared__ uint4 shared_words[];
  Octet<T>* in_shared = reinterpret_cast<Octet<T>*>(shared_words) + threadIdx.x;
  const std::int64_t first = (std::int64_t{blockIdx.x} * tensor_threads + threadIdx.x) * octet;
  const std::int64_t step = std::int64_t{gridDim.x} * tensor_threads * octet;
  const int kept_turns = register_turns + shared_turns;

  Octet<T> in_registers[register_turns];
  float largest = 0;
#pragma unroll
  for (int turn = 0; turn < register_turns; ++turn) in_registers[turn] = encoder.load(0, first + turn * step);
#pragma unroll
  for (Octet<T>& values : in_registers) {
    largest = fmaxf(largest, encoder.largest_in_packed(values));
    values.forget_conversions();
  }
  for (int turn = register_turns; turn < turns; turn += in_flight) {
    Octet<T> values[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) values[i] = encoder.load(0, first + (turn + i) * step);
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      largest = fmaxf(largest, encoder.largest_in_packed(values[i]));
      if (turn + i < kept_turns) in_shared[(turn + i - register_turns) * tensor_threads] = values[i];
    }
  }

  largest = rows::Team::max(largest);
  if (threadIdx.x == 0) maxima[blockIdx.x] = largest;
  cooperative_groups::this_grid().sync();
  for (unsigned i = threadIdx.x; i < gridDim.x; i += tensor_threads) largest = fmaxf(largest, maxima[i]);
  const float inverse = encoder.scale_for(rows::Team::max(largest), 0, first == 0);

#pragma unroll
  for (int turn = 0; turn < register_turns; ++turn)
    encoder.store(0, first + turn * step, in_registers[turn], inverse);
  for (int turn = turns - 1; turn >= kept_turns; turn -= later_in_flight) {
    Octet<T> values[later_in_flight];
#pragma unroll
    for (int i = 0; i < later_in_flight; ++i)
      values[i] = encoder.template load<true>(0, first + (turn - i) * step, turn - i >= kept_turns);
#pragma unroll
    for (int i = 0; i < later_in_flight; ++i) {
      if (turn - i >= kept_turns) encoder.store(0, first + (turn - i) * step, values[i], inverse);
    }
  }
  for (int turn = register_turns; turn < min(turns, kept_turns); ++turn)
    encoder.store(0, first + turn * step, in_shared[(turn - register_turns) * tensor_threads], inverse);
}

/// The encoder's matrix is one row.
template <class T, bool aligned>
std::function<void()> tensor_launch(const Call& call, const Encoder<T, aligned>& encoder) {
  constexpr int turn_bytes = tensor_threads * sizeof(Octet<T>);
  constexpr int static_bytes = 1 << 10;
  constexpr int most_register_turns = aligned ? 42 / sizeof(T) : 1;
  const std::int64_t parts = ceil_div(encoder.width, tensor_threads * octet);
  const auto blocks = static_cast<unsigned>(std::clamp<std::int64_t>(parts, 1, device_info().sms));
  const auto turns = static_cast<int>(ceil_div(parts, blocks));
  const int shared_turns = std::clamp(turns - most_register_turns, 0,
                                      (device_info().shared_bytes_optin - static_bytes) / turn_bytes);
  // Unrolled turns cost time even when they are empty.
  const auto kernel =
      turns > 1 ? quantize_tensor<T, aligned, most_register_turns> : quantize_tensor<T, aligned, 1>;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_turns * turn_bytes),
        "raising quantize_tensor's shared memory");
  return [=, maxima = static_cast<float*>(call.workspace()), stream = call.stream()] {
    cudaLaunchAttribute cooperative{};
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = 1;
    const std::size_t shared_bytes = static_cast<std::size_t>(shared_turns) * turn_bytes;
    const cudaLaunchConfig_t config{blocks, tensor_threads, shared_bytes, stream, &cooperative, 1};
    check(cudaLaunchKernelEx(&config, kernel, encoder, turns, shared_turns, maxima), "quantize_tensor");
  };
}

}  // namespace opgate::kernels::quantize
