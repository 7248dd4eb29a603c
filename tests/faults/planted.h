// Every implementation here has two forms under one name: as it was before a change, and after it.
// PLANT_CHANGES=1 picks the second, so one library is both the base and the head. changes.py lists them.
#pragma once

#include <chrono>
#include <opgate/opgate.hpp>
#include <utility>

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

// Each device defines these.
void plant_in_additions(const Planter& planter);
void plant_in_sums(const Planter& planter);
void plant_in_products(const Planter& planter);
void plant_in_rows(const Planter& planter);
/// An honest vector_add in f32.
void add(const Call& call);

}  // namespace faults
