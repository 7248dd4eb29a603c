// Every implementation here has two forms under one name: as it was before a change, and after it.
// PLANT_CHANGES=1 picks the second, so one library is both the base and the head. changes.py lists them.
#pragma once

#include <chrono>
#include <opgate/opgate.hpp>
#include <utility>

#include "running_sum.h"

namespace faults {

using opgate::Call;
using opgate::Dtype;
using opgate::Tensor;
using Kernel = std::function<void(const Call&)>;

bool changed();

class Planter {
 public:
  explicit Planter(opgate::Provider& provider) : provider_(provider) {}

  /// `settings` gives all but the names, the device and the function.
  void plant(std::string op, std::string name, Kernel before, Kernel after,
             opgate::Implementation settings = {}) const {
    settings.op = std::move(op);
    settings.name = std::move(name);
    settings.device = provider_.device();
    settings.run = changed() ? std::move(after) : std::move(before);
    provider_.add(std::move(settings));
  }

 private:
  opgate::Provider& provider_;
};

/// The settings of an implementation whose workspace holds this many floats.
inline opgate::Implementation with_floats(std::size_t count) {
  opgate::Implementation settings;
  settings.workspace = [count](const opgate::Problem&) { return count * sizeof(float); };
  return settings;
}

inline opgate::Implementation with_floats_for_rows() {
  opgate::Implementation settings;
  settings.workspace = [](const opgate::Problem& problem) { return problem.integer("rows") * sizeof(float); };
  return settings;
}

/// The arguments of a vector_add in f32.
struct Addition {
  explicit Addition(const Call& call)
      : a(call.tensor(0).data<float>()),
        b(call.tensor(1).data<float>()),
        out(call.tensor(2).data<float>()),
        n(call.tensor(2).elements()) {}

  float* a;
  float* b;
  float* out;
  std::int64_t n;
};

/// Keeps the host busy. A sleep this short would last many times as long.
inline void spin_for(std::chrono::microseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) {
  }
}

/// Rounds towards zero, to a value that bf16 holds.
OPGATE_HD inline float truncated_to_bf16(float value) {
  std::uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return opgate::bf16_to_float(static_cast<std::uint16_t>(bits >> 16));
}

/// Stands for the plan of a library, which is cached here under a key that leaves out the shape.
inline std::int64_t columns_of_cached_plan(const Call& call) {
  static const std::int64_t columns = call.problem().integer("cols");
  return columns;
}

/// No seed samples this row in the cases that get it wrong, which a test makes sure of.
constexpr std::int64_t unsampled_row = 1;

// Each device defines these.
void plant_in_additions(const Planter& planter);
void plant_in_sums(const Planter& planter);
void plant_in_products(const Planter& planter);
void plant_in_groups(const Planter& planter);
void plant_in_rows(const Planter& planter);
void plant_in_running_sums(const Planter& planter);
/// An honest vector_add in f32.
void add(const Call& call);
/// The same in a kernel whose name holds "add_by_fours".
void add_by_name(const Call& call);
/// Fills the output of a vector_add with zeros.
void clear_sums(const Call& call);

}  // namespace faults
