#include "rows/cpu.h"

#include "common/cpu_support.h"
#include "common/registry.h"

namespace opgate::kernels::rows {

Prepared for_each_row(const Call& call, const std::vector<std::string>& vectors, RowFunction function) {
  const Tensor x = call.tensor("x");
  const Tensor out = call.tensor("out");
  const std::int64_t cols = x.shape[1];
  std::vector<Tensor> tensors;
  tensors.reserve(vectors.size());
  for (const std::string& name : vectors) tensors.push_back(call.tensor(name));

  return runs([=, function = std::move(function), spare = std::vector<float>(4 * cols)]() mutable {
    const auto vector = [&](std::size_t i) {
      return i < tensors.size() ? as_floats(tensors[i].pointer, x.dtype, 0, cols, &spare[(2 + i) * cols])
                                : nullptr;
    };
    const Vectors floats{vector(0), vector(1)};
    const bool direct = out.dtype == Dtype::f32;
    for (std::int64_t start = 0; start < x.elements(); start += cols) {
      float* result = direct ? out.data<float>() + start : &spare[cols];
      function(as_floats(x.pointer, x.dtype, start, cols, spare.data()), result, cols, floats);
      if (!direct) narrow(result, element_address(out.pointer, out.dtype, start), out.dtype, cols);
    }
  });
}

}  // namespace opgate::kernels::rows
