// How a file adds its operators and implementations to the built-in provider:
//
//   const Registration cpu_registration([](Registry& registry) { registry.add(...); });
#pragma once

#include <map>

#include "opgate/implementation.hpp"
#include "opgate/operator.hpp"

namespace opgate {
inline namespace v1 {
class Provider;
}
}  // namespace opgate

namespace opgate::kernels {

/// Gathers the parts of each operator, which come from several files in no fixed order.
class Registry {
 public:
  explicit Registry(Device device) : device_(device) {}

  /// The kind of device that this run is for.
  [[nodiscard]] Device device() const { return device_; }

  void add(Operator definition);
  void add(Implementation implementation);
  void add_cuda_reference(const std::string& op, Reference reference);
  void add_cuda_inputs(const std::string& op, std::function<void(const Call&)> make_inputs);
  void add_cuda_comparison(const std::string& op, std::function<double(const Call&, std::size_t)> compare);
  void add_library(const std::string& name, std::string version);

  /// Declares everything in order of name, so that the order of linking changes nothing.
  void hand_over(Provider& provider);

 private:
  Device device_;
  std::vector<Operator> operators_;
  std::vector<Implementation> implementations_;
  std::map<std::string, Operator> cuda_parts_;
  std::map<std::string, std::string> libraries_;
};

/// At namespace scope, has `declare` called when the provider is loaded.
struct Registration {
  explicit Registration(void (*declare)(Registry&));
};

Implementation implementation(std::string op, std::string name, Device device,
                              std::function<Prepared(const Call&)> setup);

/// An implementation that computes in f32, and so takes f32, f16 and bf16.
Implementation in_f32(Implementation implementation);

/// A prepared implementation with nothing to do before or after a run.
Prepared runs(std::function<void()> run);

}  // namespace opgate::kernels
