#include <numeric>

#include "planted.h"

namespace faults {
namespace {

using Row = std::vector<float>;

/// Applies `change` to each row. Loads start at a multiple of `alignment` elements, wherever the row does.
void for_each_row(const Call& call, const std::function<void(Row&)>& change, std::int64_t alignment = 1) {
  const Tensor x = call.tensor("x");
  const Tensor out = call.tensor("out");
  Row row(static_cast<std::size_t>(x.shape[1]));
  for (std::int64_t start = 0; start < x.elements(); start += x.shape[1]) {
    std::int64_t next = start / alignment * alignment;
    for (float& value : row) value = static_cast<float>(x.at(next++));
    change(row);
    next = start;
    for (const float value : row) out.set(next++, value);
  }
}

void normalise_exponentials(Row& row, float shift) {
  for (float& value : row) value = std::exp(value - shift);
  const float total = std::accumulate(row.begin(), row.end(), 0.0F);
  for (float& value : row) value /= total;
}

void softmax_of_row(Row& row) {
  normalise_exponentials(row, *std::max_element(row.begin(), row.end()));
}

void softmax(const Call& call) {
  for_each_row(call, softmax_of_row);
}

Kernel softmax_named(const char* name) {
  return [name](const Call& call) {
    call.report_kernel(name);
    softmax(call);
  };
}

/// The squares are summed in runs of eight, each in `run_dtype`, so that only large inputs show the fault.
Kernel rms_norm_in(Dtype run_dtype) {
  return [run_dtype](const Call& call) {
    const Tensor weight = call.tensor("weight");
    const auto eps = static_cast<float>(call.problem().number("eps"));
    for_each_row(call, [&](Row& row) {
      float squares = 0;
      for (std::size_t first = 0; first < row.size(); first += 8) {
        float* start = row.data() + first;
        const float run =
            std::inner_product(start, row.data() + std::min(first + 8, row.size()), start, 0.0F);
        squares += run_dtype == Dtype::f16 ? opgate::f16_to_float(opgate::float_to_f16(run)) : run;
      }
      const float scale = 1 / std::sqrt(squares / static_cast<float>(row.size()) + eps);
      std::int64_t column = 0;
      for (float& value : row) value *= scale * static_cast<float>(weight.at(column++));
    });
  };
}

}  // namespace

void plant_in_rows(const Planter& planter) {
  planter.plant("rms_norm", "f16_squares", rms_norm_in(Dtype::f32), rms_norm_in(Dtype::f16));
  planter.plant("softmax", "no_maximum", softmax, [](const Call& call) {
    for_each_row(call, [](Row& row) { normalise_exponentials(row, 0); });
  });
  planter.plant("softmax", "aligned_rows", softmax,
                [](const Call& call) { for_each_row(call, softmax_of_row, 8); });
  planter.plant("softmax", "plain_kernel", softmax_named("softmax_fused"), softmax_named("softmax_plain"));
}

}  // namespace faults
