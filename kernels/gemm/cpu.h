// Matrix products through OpenBLAS.
#pragma once

#include "common/registry.h"
#include "gemm/product.h"

namespace opgate::kernels::gemm {

/// The implementation `openblas` of `op`, whose calls `split` turns into single products.
Implementation openblas(std::string op, std::vector<Product> (*split)(const Call&));

}  // namespace opgate::kernels::gemm
