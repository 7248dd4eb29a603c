// Two additions that can be given extra work, for slowdowns.py: one bound by memory and one by arithmetic.
// PLANTED_<impl>_<n> is the extra work as a share of the kernel's own.
#include <cstdlib>
#include <opgate/opgate.hpp>

namespace {

constexpr int threads = 256;
constexpr int own_rounds = 2048;
constexpr double most_extra = 0.25;

/// The threads past `count` move as much data each as the others, within the scratch space.
__global__ void stream_add(const float4* a, const float4* b, float4* out, std::int64_t count, float4* scratch,
                           std::int64_t extra) {
  std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (i >= count + extra) return;
  if (i >= count) {
    i -= count;
    a = scratch;
    b = scratch + extra;
    out = scratch + 2 * extra;
  }
  const float4 x = a[i];
  const float4 y = b[i];
  out[i] = {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w};
}

/// The compiler cannot know that the rounds multiply by one and add zero.
__global__ void chain_add(const float* a, const float* b, float* out, std::int64_t count, int rounds,
                          float one, float zero) {
  const std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (i >= count) return;
  float value = a[i] + b[i];
#pragma unroll 8
  for (int round = 0; round < rounds; ++round) value = fmaf(value, one, zero);
  out[i] = value;
}

unsigned blocks_for(std::int64_t count) {
  return static_cast<unsigned>((count + threads - 1) / threads);
}

}  // namespace

/// Exported so that other timers can launch the very same kernels. Gives a cudaError_t.
extern "C" OPGATE_EXPORT int planted_add(bool chain, void* a, void* b, void* out, void* scratch,
                                         std::int64_t n, double share, cudaStream_t stream) {
  if (share < 0 || share > most_extra || n % 4 != 0) return cudaErrorInvalidValue;
  if (chain) {
    const int rounds = own_rounds + static_cast<int>(std::lround(own_rounds * share));
    chain_add<<<blocks_for(n), threads, 0, stream>>>(static_cast<float*>(a), static_cast<float*>(b),
                                                     static_cast<float*>(out), n, rounds, 1, 0);
  } else {
    const auto extra = static_cast<std::int64_t>(static_cast<double>(n / 4) * share) / 8 * 8;
    stream_add<<<blocks_for(n / 4 + extra), threads, 0, stream>>>(
        static_cast<float4*>(a), static_cast<float4*>(b), static_cast<float4*>(out), n / 4,
        static_cast<float4*>(scratch), extra);
  }
  return cudaGetLastError();
}

OPGATE_PROVIDER(provider) {
  for (const std::string name : {"stream", "chain"}) {
    opgate::Implementation add;
    add.op = "vector_add";
    add.name = name;
    add.device = opgate::Device::cuda;
    add.workspace = [](const opgate::Problem& problem) {
      return static_cast<std::size_t>(12 * most_extra * static_cast<double>(problem.integer("n")));
    };
    add.setup = [name](const opgate::Call& call) {
      const std::int64_t n = call.problem().integer("n");
      const char* planted = std::getenv(("PLANTED_" + name + "_" + std::to_string(n)).c_str());
      const double share = planted != nullptr ? std::stod(planted) : 0;
      opgate::Prepared prepared;
      prepared.run = [=] {
        const int error = planted_add(name == "chain", call.tensor(0).pointer, call.tensor(1).pointer,
                                      call.tensor(2).pointer, call.workspace(), n, share, call.stream());
        if (error != 0) throw std::runtime_error(cudaGetErrorString(static_cast<cudaError_t>(error)));
      };
      return prepared;
    };
    provider.add(add);
  }
}
