// The C++17 wrapper of the C interface. A whole provider:
//
//   #include <opgate/opgate.hpp>
//   OPGATE_PROVIDER(provider) {
//     provider.add("sum", "mine", opgate::Device::cuda, [](const opgate::Call& call) { ... });
//   }
#pragma once

#include <memory>

#include "opgate/block_scaled.hpp"
#include "opgate/comparisons.hpp"
#include "opgate/implementation.hpp"
#include "opgate/operator.hpp"

namespace opgate {
inline namespace v1 {
namespace bridge {

/// No exception may cross the C interface.
template <class Function>
int guarded(const opgate_host* host, const Function& function) noexcept {
  try {
    function();
    return OPGATE_OK;
  } catch (const Unsupported& reason) {
    host->set_message(host, reason.what());
    return OPGATE_UNSUPPORTED;
  } catch (const std::bad_alloc&) {
    host->set_message(host, "out of memory (std::bad_alloc)");
  } catch (const std::exception& error) {
    host->set_message(host, error.what());
  } catch (...) {
    host->set_message(host, "an exception that is no std::exception");
  }
  return OPGATE_ERROR;
}

inline std::string comma_list(const std::vector<std::string>& words) {
  std::string list;
  for (const std::string& word : words) list += (list.empty() ? "" : ",") + word;
  return list;
}

inline std::string comma_list(const std::vector<Dtype>& dtypes) {
  std::vector<std::string> words(dtypes.size());
  std::transform(dtypes.begin(), dtypes.end(), words.begin(), dtype_name);
  return comma_list(words);
}

struct Parameters {
  explicit Parameters(const std::vector<ParameterSpec>& specs) {
    for (const ParameterSpec& spec : specs) {
      structs.push_back({sizeof(opgate_parameter), spec.name.c_str(), spec.type, spec.has_default ? 1 : 0,
                         spec.default_integer, spec.default_number, spec.default_text.c_str(),
                         spec.default_list.data(), spec.default_list.size()});
      pointers.push_back(&structs.back());
    }
  }

  std::deque<opgate_parameter> structs;
  std::vector<const opgate_parameter*> pointers;
};

template <Reference Operator::* reference>
int call_reference(void* self, const opgate_host* host, const opgate_call* call,
                   const opgate_expected* const* expected) {
  return guarded(host, [&] {
    std::vector<Expected> outputs;
    for (std::size_t i = 0; i < call->tensor_count; ++i) {
      if ((call->tensors[i]->flags & OPGATE_OUTPUT) != 0) outputs.push_back({*expected[outputs.size()]});
    }
    (static_cast<Operator*>(self)->*reference)(Call(host, call), outputs);
  });
}

template <auto make_inputs>
int call_make_inputs(void* self, const opgate_host* host, const opgate_call* call) {
  return guarded(host, [&] { (static_cast<Operator*>(self)->*make_inputs)(Call(host, call)); });
}

template <auto compare>
int call_compare(void* self, const opgate_host* host, const opgate_call* call, std::size_t tensor,
                 double* score) {
  return guarded(host, [&] { *score = (static_cast<Operator*>(self)->*compare)(Call(host, call), tensor); });
}

inline void set_callbacks(const Operator& from, opgate_operator& to) {
  if (from.describe) {
    to.describe = [](void* self, const opgate_host* host, const opgate_problem* problem) {
      return guarded(host, [&] {
        Plan plan(host);
        static_cast<Operator*>(self)->describe(Problem(problem), plan);
        plan.declare();
      });
    };
  }
  if (from.make_inputs) to.make_inputs = call_make_inputs<&Operator::make_inputs>;
  if (from.make_inputs_cuda) to.make_inputs_cuda = call_make_inputs<&Operator::make_inputs_cuda>;
  if (from.reference) to.reference = call_reference<&Operator::reference>;
  if (from.reference_cuda) to.reference_cuda = call_reference<&Operator::reference_cuda>;
  if (from.compare) to.compare = call_compare<&Operator::compare>;
  if (from.compare_cuda) to.compare_cuda = call_compare<&Operator::compare_cuda>;
}

template <std::function<void()> Prepared::* step>
int call_step(void* /*self*/, const opgate_host* host, const opgate_call* /*call*/, void* state) {
  const std::function<void()>& function = static_cast<Prepared*>(state)->*step;
  return function ? guarded(host, function) : OPGATE_OK;
}

inline void set_callbacks(const Implementation& from, opgate_implementation& to) {
  if (from.workspace) {
    to.workspace = [](void* self, const opgate_host* host, const opgate_problem* problem,
                      std::size_t* bytes) {
      return guarded(host, [&] { *bytes = static_cast<Implementation*>(self)->workspace(Problem(problem)); });
    };
  }
  if (from.candidates) {
    to.candidates = [](void* self, const opgate_host* host, const opgate_call* call) {
      return guarded(host, [&] {
        for (const std::string& config : static_cast<Implementation*>(self)->candidates(Call(host, call))) {
          host->add_candidate(host, config.c_str());
        }
      });
    };
  }
  to.setup = [](void* self, const opgate_host* host, const opgate_call* c_call, void** state) {
    return guarded(host, [&] {
      const auto* own = static_cast<Implementation*>(self);
      const Call call(host, c_call);
      Prepared prepared = own->setup ? own->setup(call) : Prepared{[own, call] { own->run(call); }, {}, {}};
      if (!prepared.run) throw std::invalid_argument("setup gave no function to run");
      *state = new Prepared(std::move(prepared));
    });
  };
  to.before = call_step<&Prepared::before>;
  if (from.run || from.setup) to.run = call_step<&Prepared::run>;
  to.after = call_step<&Prepared::after>;
  to.teardown = [](void* /*self*/, const opgate_host* host, void* state) {
    return guarded(host, [&] { delete static_cast<Prepared*>(state); });
  };
}

}  // namespace bridge

/// Takes what a provider offers.
class Provider {
 public:
  explicit Provider(const opgate_host* host) : host_(host) {}

  /// The kind of device that this run is for.
  [[nodiscard]] Device device() const { return static_cast<Device>(host_->device); }

  void add(Operator definition) {
    Operator& kept = operators_.emplace_back(std::move(definition));
    const bridge::Parameters parameters(kept.parameters);
    const std::string labels = bridge::comma_list(kept.labels);
    const std::string dtypes = bridge::comma_list(kept.dtypes);
    const std::string inputs = bridge::comma_list(kept.inputs);
    opgate_operator declared{};
    declared.size = sizeof declared;
    declared.name = kept.name.c_str();
    declared.self = &kept;
    declared.parameters = parameters.pointers.data();
    declared.parameter_count = parameters.pointers.size();
    declared.labels = labels.c_str();
    declared.any_options = kept.any_options ? 1 : 0;
    declared.dtypes = dtypes.c_str();
    declared.inputs = inputs.c_str();
    bridge::set_callbacks(kept, declared);
    host_->add_operator(host_, &declared);
  }

  void add(Implementation implementation) {
    Implementation& kept = implementations_.emplace_back(std::move(implementation));
    std::vector<std::string> types = kept.labels;
    for (const Dtype dtype : kept.dtypes) types.emplace_back(dtype_name(dtype));
    const std::string dtypes = bridge::comma_list(types);
    const bridge::Parameters options(kept.options);
    const std::string overwrites = bridge::comma_list(kept.overwrites);
    opgate_implementation declared{};
    declared.size = sizeof declared;
    declared.op = kept.op.c_str();
    declared.name = kept.name.c_str();
    declared.self = &kept;
    declared.device = static_cast<std::int32_t>(kept.device);
    declared.flags =
        (kept.library ? OPGATE_LIBRARY : 0) | (kept.nondeterministic ? OPGATE_NONDETERMINISTIC : 0);
    declared.dtypes = dtypes.c_str();
    declared.overwrites = overwrites.c_str();
    declared.options = options.pointers.data();
    declared.option_count = options.pointers.size();
    bridge::set_callbacks(kept, declared);
    host_->add_implementation(host_, &declared);
  }

  /// An implementation that is one function.
  void add(std::string op, std::string name, Device device, std::function<void(const Call&)> run) {
    Implementation implementation;
    implementation.op = std::move(op);
    implementation.name = std::move(name);
    implementation.device = device;
    implementation.run = std::move(run);
    add(std::move(implementation));
  }

  /// Records a library's version in every result.
  void add_library(const std::string& name, const std::string& version) const {
    host_->add_library(host_, name.c_str(), version.c_str());
  }

 private:
  const opgate_host* host_;
  std::deque<Operator> operators_;
  std::deque<Implementation> implementations_;
};

}  // namespace v1
}  // namespace opgate

/// Starts the function that declares what a shared library offers. Use it once in each provider.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a parameter's name
#define OPGATE_PROVIDER(provider)                                                            \
  static void opgate_declare(opgate::Provider&);                                             \
  static int opgate_load(const opgate_host* host) {                                          \
    return opgate::bridge::guarded(host, [host] {                                            \
      static opgate::Provider kept(host);                                                    \
      opgate_declare(kept);                                                                  \
    });                                                                                      \
  }                                                                                          \
  const opgate_provider* opgate_get_provider(void) {                                         \
    static const opgate_provider entry{sizeof entry, OPGATE_INTERFACE_VERSION, opgate_load}; \
    return &entry;                                                                           \
  }                                                                                          \
  static void opgate_declare(opgate::Provider& provider)
// NOLINTEND(bugprone-macro-parentheses)
