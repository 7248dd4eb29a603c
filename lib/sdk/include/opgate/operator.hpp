// Declaring an operator: its parameters, tensors, reference and limits.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <vector>

#include "opgate/call.hpp"
#include "opgate/parameter.hpp"

namespace opgate {
inline namespace v1 {

/// One tensor of a plan. opgate.h says more of each setting.
class TensorSpec {
 public:
  /// `shape` counts values. A tensor of f4e2m1 reaches its kernels with half the last axis, in bytes.
  TensorSpec(std::string name, Dtype dtype, const std::vector<std::int64_t>& shape, std::uint32_t flags)
      : name_(std::move(name)) {
    spec_.size = sizeof spec_;
    spec_.dtype = dtype_name(dtype);
    spec_.flags = flags;
    spec_.ndim = static_cast<std::int32_t>(shape.size());
    copy_axes(shape, spec_.shape);
    if (dtype != Dtype::f4e2m1) return;
    if (shape.empty() || shape.back() % 2 != 0)
      throw std::invalid_argument("the last axis of '" + name_ +
                                  "' must be even, since a byte holds two values");
    spec_.shape[spec_.ndim - 1] /= 2;
  }

  TensorSpec& strides(const std::vector<std::int64_t>& strides) {
    if (strides.size() != static_cast<std::size_t>(spec_.ndim))
      throw std::invalid_argument("the tensor '" + name_ + "' needs one stride for each axis");
    copy_axes(strides, spec_.strides);
    return *this;
  }
  TensorSpec& offset(std::int64_t elements) { return set(spec_.offset, elements); }

  /// Follows the case's `inputs`, at this size and, where they are shifted, by this shift.
  TensorSpec& range(double size, double shift = 0) { return fill(OPGATE_FILL_CASE, size, shift); }
  TensorSpec& uniform(double low, double high) { return fill(OPGATE_FILL_UNIFORM, low, high); }
  TensorSpec& normal(double mean, double sigma) { return fill(OPGATE_FILL_NORMAL, mean, sigma); }
  TensorSpec& integers(double low, double end) { return fill(OPGATE_FILL_INTEGERS, low, end); }
  TensorSpec& signs() { return fill(OPGATE_FILL_SIGNS, 0, 0); }
  TensorSpec& sparse_signs(int axis, double count) {
    return set(spec_.axis, axis).fill(OPGATE_FILL_SIGNS, count, 0);
  }
  TensorSpec& constant(double value) { return fill(OPGATE_FILL_CONSTANT, value, 0); }
  TensorSpec& custom() { return fill(OPGATE_FILL_CUSTOM, 0, 0); }
  TensorSpec& from_file(std::string path) { return set(path_, std::move(path)).fill(OPGATE_FILL_FILE, 0, 0); }

  /// These replace some of the values that the fill draws, as OPGATE_PATTERN_* describes.
  TensorSpec& masked(int axis, double value = -HUGE_VAL) { return pattern(OPGATE_PATTERN_MASK, axis, value); }
  TensorSpec& nan_in_lines(int axis) { return pattern(OPGATE_PATTERN_ONE_IN_LINE, axis, NAN); }
  TensorSpec& nan_first_in_lines(int axis) { return pattern(OPGATE_PATTERN_FIRST_IN_LINE, axis, NAN); }
  TensorSpec& nan_scattered() { return pattern(OPGATE_PATTERN_SCATTERED, 0, NAN); }

  TensorSpec& overwritten() { return set(spec_.flags, spec_.flags | OPGATE_OVERWRITTEN); }
  /// It has the same values for every seed and probe, from before `setup` on, so that can pack it once.
  TensorSpec& fixed() { return set(spec_.flags, spec_.flags | OPGATE_CONSTANT); }

  TensorSpec& rel_l2_limit(double limit) { return set(spec_.rel_l2_limit, limit); }
  /// The reference fills Expected::bounds, and no error may pass `limit` times its bound.
  TensorSpec& bounded(double limit = 1) {
    return set(spec_.flags, spec_.flags | OPGATE_HAS_BOUNDS).set(spec_.scaled_limit, limit);
  }
  TensorSpec& drift_floor(double rel_l2) { return set(spec_.drift_floor, rel_l2); }
  TensorSpec& sample_rows(std::int64_t row_length, std::int64_t most_rows) {
    return set(spec_.row_length, row_length).set(spec_.most_rows, most_rows);
  }
  TensorSpec& own_comparison() { return set(spec_.flags, spec_.flags | OPGATE_OWN_COMPARISON); }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const opgate_tensor_spec& settings() const { return spec_; }

  void declare(const opgate_host* host) const {
    opgate_tensor_spec spec = spec_;
    spec.name = name_.c_str();
    spec.path = path_.c_str();
    host->add_tensor(host, &spec);
  }

 private:
  template <class Field, class T>
  TensorSpec& set(Field& field, T&& value) {
    field = std::forward<T>(value);
    return *this;
  }
  TensorSpec& fill(int kind, double a, double b) {
    return set(spec_.fill, kind).set(spec_.a, a).set(spec_.b, b);
  }
  TensorSpec& pattern(int kind, int axis, double value) {
    return set(spec_.pattern, kind).set(spec_.pattern_axis, axis).set(spec_.pattern_value, value);
  }
  void copy_axes(const std::vector<std::int64_t>& from, std::int64_t* to) const {
    if (from.size() > OPGATE_MAX_DIMS)
      throw std::invalid_argument("the tensor '" + name_ + "' has too many axes");
    std::copy(from.begin(), from.end(), to);
  }

  std::string name_;
  std::string path_;
  opgate_tensor_spec spec_{};
};

/// What an operator says of one problem. A call has the inputs in their order here, then the outputs.
class Plan {
 public:
  explicit Plan(const opgate_host* host) : host_(host) {}

  TensorSpec& input(std::string name, Dtype dtype, const std::vector<std::int64_t>& shape) {
    return tensors_.emplace_back(std::move(name), dtype, shape, OPGATE_INPUT);
  }
  TensorSpec& in_place(std::string name, Dtype dtype, const std::vector<std::int64_t>& shape) {
    return tensors_.emplace_back(std::move(name), dtype, shape, OPGATE_INPUT | OPGATE_OUTPUT);
  }
  TensorSpec& output(std::string name, Dtype dtype, const std::vector<std::int64_t>& shape) {
    return tensors_.emplace_back(std::move(name), dtype, shape, OPGATE_OUTPUT);
  }
  /// With FLOPs, reports show TFLOP/s; without, GB/s. Bytes default to the size of all tensors.
  void work(double flops, double bytes = 0) const { host_->set_work(host_, flops, bytes); }
  /// More inputs for every case: describe is asked again, with Problem::inputs() giving this name.
  void probe(const std::string& name) const { host_->add_probe(host_, name.c_str(), 0); }
  /// A probe on which the output must equal the reference.
  void exact_probe(const std::string& name) const { host_->add_probe(host_, name.c_str(), 1); }

  [[nodiscard]] std::deque<TensorSpec>& tensors() { return tensors_; }

  void declare() const {
    for (const bool inputs : {true, false}) {
      for (const TensorSpec& tensor : tensors_) {
        if (((tensor.settings().flags & OPGATE_INPUT) != 0) == inputs) tensor.declare(host_);
      }
    }
  }

 private:
  const opgate_host* host_;
  std::deque<TensorSpec> tensors_;
};

/// Fills one Expected for each output, in order.
using Reference = std::function<void(const Call&, const std::vector<Expected>&)>;

struct Operator {
  std::string name;
  std::vector<ParameterSpec> parameters;
  std::vector<Dtype> dtypes;        ///< empty: any
  std::vector<std::string> inputs;  ///< more names for a case's `inputs`
  std::function<void(const Problem&, Plan&)> describe;
  Reference reference;       ///< on host memory. Without any, the outputs are held to the base's
  Reference reference_cuda;  ///< on the card's; optional
  std::function<void(const Call&)> make_inputs;
  /// Scores the tensor of this index: 0 is right, and over 1 fails.
  std::function<double(const Call&, std::size_t)> compare;
  std::vector<std::string> labels = {};  ///< packed types, such as "q4_0", that a case may have as its dtype
  bool any_options = false;              ///< a case may have options that are not among the parameters
  /// Like `make_inputs` and `compare`, but on the card's memory, which spares copying large tensors;
  /// optional.
  std::function<void(const Call&)> make_inputs_cuda = {};
  std::function<double(const Call&, std::size_t)> compare_cuda = {};
};

}  // namespace v1
}  // namespace opgate
