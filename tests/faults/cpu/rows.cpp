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

/// The maximum starts from the workspace, where a NaN would do no harm.
Kernel softmax_with_maximum_in_workspace(bool reset) {
  return [reset](const Call& call) {
    float* top = static_cast<float*>(call.workspace());
    for_each_row(call, [&](Row& row) {
      if (reset) *top = -INFINITY;
      for (const float value : row) *top = std::fmax(*top, value);
      normalise_exponentials(row, *top++);
    });
  };
}

Kernel running_softmax(bool minds_masks) {
  return [minds_masks](const Call& call) {
    for_each_row(call, [&](Row& row) {
      constexpr std::ptrdiff_t tile = 64;
      float top = -INFINITY;
      float total = 0;
      for (auto first = row.begin(), end = first; first != row.end(); first = end) {
        end = first + std::min(tile, row.end() - first);
        const float new_top = std::max(top, *std::max_element(first, end));
        const float shift = minds_masks && new_top == -INFINITY ? 0 : new_top;
        total *= std::exp(top - shift);
        std::for_each(first, end, [&](float value) { total += std::exp(value - shift); });
        top = new_top;
      }
      for (float& value : row) value = std::exp(value - top) / total;
    });
  };
}

enum class NormFlaw { none, f16_squares, truncation, cached_plan };

/// The squares are summed in runs of eight, so that only large inputs overflow f16.
Kernel rms_norm(NormFlaw flaw) {
  return [flaw](const Call& call) {
    const auto cols = static_cast<float>(flaw == NormFlaw::cached_plan ? columns_of_cached_plan(call)
                                                                       : call.problem().integer("cols"));
    const Tensor weight = call.tensor("weight");
    const auto eps = static_cast<float>(call.problem().number("eps"));
    for_each_row(call, [&](Row& row) {
      float squares = 0;
      for (std::size_t first = 0; first < row.size(); first += 8) {
        float* start = row.data() + first;
        const float run =
            std::inner_product(start, row.data() + std::min(first + 8, row.size()), start, 0.0F);
        squares += flaw == NormFlaw::f16_squares ? opgate::f16_to_float(opgate::float_to_f16(run)) : run;
      }
      const float scale = 1 / std::sqrt(squares / cols + eps);
      std::int64_t column = 0;
      for (float& value : row) value *= scale * static_cast<float>(weight.at(column++));
      if (flaw == NormFlaw::truncation) std::ranges::transform(row, row.begin(), truncated_to_bf16);
    });
  };
}

}  // namespace

void plant_in_rows(const Planter& planter) {
  planter.plant("rms_norm", "f16_squares", rms_norm(NormFlaw::none), rms_norm(NormFlaw::f16_squares));
  planter.plant("rms_norm", "truncation", rms_norm(NormFlaw::none), rms_norm(NormFlaw::truncation));
  planter.plant("rms_norm", "cached_plan", rms_norm(NormFlaw::none), rms_norm(NormFlaw::cached_plan));
  planter.plant("softmax", "masked_tile", running_softmax(true), running_softmax(false));
  planter.plant("softmax", "stale_workspace", softmax_with_maximum_in_workspace(true),
                softmax_with_maximum_in_workspace(false), with_floats_for_rows());
  planter.plant("softmax", "no_maximum", softmax, [](const Call& call) {
    for_each_row(call, [](Row& row) { normalise_exponentials(row, 0); });
  });
  planter.plant("softmax", "aligned_rows", softmax,
                [](const Call& call) { for_each_row(call, softmax_of_row, 8); });
  planter.plant("softmax", "plain_kernel", softmax_named("softmax_fused"), softmax_named("softmax_plain"));
}

}  // namespace faults
