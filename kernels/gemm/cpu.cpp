#include "gemm/cpu.h"

#include <cblas.h>

#include "common/cpu_support.h"

namespace opgate::kernels::gemm {
namespace {

template <class T, class Routine>
void call_blas(Routine routine, const Product& product, const void* a, const void* b, void* out) {
  routine(CblasRowMajor, product.a_transposed ? CblasTrans : CblasNoTrans,
          product.b_transposed ? CblasTrans : CblasNoTrans, blas_size(product.m), blas_size(product.n),
          blas_size(product.k), 1, static_cast<const T*>(a), blas_size(product.lda()),
          static_cast<const T*>(b), blas_size(product.ldb()), 0, static_cast<T*>(out), blas_size(product.n));
}

/// OpenBLAS multiplies nothing narrower than f32, so narrower operands are widened into the workspace.
void multiply_widened(const Product& product, float* workspace) {
  float* a = workspace;
  float* b = a + product.m * product.k;
  float* out = b + product.k * product.n;
  widen(product.a, product.dtype, a, product.m * product.k);
  widen(product.b, product.dtype, b, product.k * product.n);
  call_blas<float>(cblas_sgemm, product, a, b, out);
  narrow(out, product.out, product.output_dtype, product.m * product.n);
}

void multiply(const Product& product, void* workspace) {
  if (product.dtype == Dtype::f64) {
    call_blas<double>(cblas_dgemm, product, product.a, product.b, product.out);
  } else if (size_of(product.dtype) == sizeof(float)) {
    call_blas<float>(cblas_sgemm, product, product.a, product.b, product.out);
  } else {
    multiply_widened(product, static_cast<float*>(workspace));
  }
}

std::size_t widening_bytes(const Problem& problem) {
  if (size_of(problem.dtype()) >= 4) return 0;
  const std::size_t m = problem.integer("m");
  const std::size_t n = problem.integer("n");
  const std::size_t k = problem.integer("k");
  return (m * k + k * n + m * n) * sizeof(float);
}

const Registration cpu_registration([](Registry& registry) {
  registry.add(openblas("gemm", [](const Call& call) { return std::vector{product_of(call)}; }));
});

}  // namespace

Implementation openblas(std::string op, std::vector<Product> (*split)(const Call&)) {
  Implementation made = implementation(std::move(op), "openblas", Device::cpu, [split](const Call& call) {
    const std::string routine = call.problem().dtype() == Dtype::f64 ? "dgemm" : "sgemm";
    call.report_kernel(routine + "_" + openblas_get_corename());
    return runs([products = split(call), workspace = call.workspace()] {
      for (const Product& product : products) multiply(product, workspace);
    });
  });
  made.workspace = widening_bytes;
  made.library = true;
  return made;
}

}  // namespace opgate::kernels::gemm
