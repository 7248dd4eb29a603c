#include "common/registry.h"

#include "opgate/opgate.hpp"

namespace opgate::kernels {
namespace {

std::vector<void (*)(Registry&)>& registered() {
  static std::vector<void (*)(Registry&)> functions;
  return functions;
}

template <class T, class Key>
std::map<std::string, T*> in_order(std::vector<T>& items, const Key& key) {
  std::map<std::string, T*> ordered;
  for (T& item : items) {
    if (!ordered.emplace(key(item), &item).second) throw std::logic_error(key(item) + " is registered twice");
  }
  return ordered;
}

}  // namespace

void Registry::add(Operator definition) {
  operators_.push_back(std::move(definition));
}

void Registry::add(Implementation implementation) {
  implementations_.push_back(std::move(implementation));
}

void Registry::add_cuda_reference(const std::string& op, Reference reference) {
  cuda_parts_[op].reference_cuda = std::move(reference);
}

void Registry::add_cuda_inputs(const std::string& op, std::function<void(const Call&)> make_inputs) {
  cuda_parts_[op].make_inputs_cuda = std::move(make_inputs);
}

void Registry::add_cuda_comparison(const std::string& op,
                                   std::function<double(const Call&, std::size_t)> compare) {
  cuda_parts_[op].compare_cuda = std::move(compare);
}

void Registry::add_library(const std::string& name, std::string version) {
  libraries_[name] = std::move(version);
}

void Registry::hand_over(Provider& provider) {
  for (const auto& [name, definition] : in_order(operators_, [](const Operator& op) { return op.name; })) {
    const Operator& on_card = cuda_parts_[name];
    definition->reference_cuda = on_card.reference_cuda;
    definition->make_inputs_cuda = on_card.make_inputs_cuda;
    definition->compare_cuda = on_card.compare_cuda;
    provider.add(std::move(*definition));
  }
  const auto full_name = [](const Implementation& one) { return one.op + "/" + one.name; };
  for (const auto& [name, one] : in_order(implementations_, full_name)) provider.add(std::move(*one));
  for (const auto& [name, version] : libraries_) provider.add_library(name, version);
}

Registration::Registration(void (*declare)(Registry&)) {
  registered().push_back(declare);
}

Implementation implementation(std::string op, std::string name, Device device,
                              std::function<Prepared(const Call&)> setup) {
  Implementation made;
  made.op = std::move(op);
  made.name = std::move(name);
  made.device = device;
  made.setup = std::move(setup);
  return made;
}

Implementation in_f32(Implementation implementation) {
  implementation.dtypes = {Dtype::f32, Dtype::f16, Dtype::bf16};
  return implementation;
}

Prepared runs(std::function<void()> run) {
  return {std::move(run), {}, {}};
}

}  // namespace opgate::kernels

OPGATE_PROVIDER(provider) {
  opgate::kernels::Registry registry(provider.device());
  for (const auto declare : opgate::kernels::registered()) declare(registry);
  registry.hand_over(provider);
}
