// The provider, and the faults that are in host code on any device.
#include <sys/resource.h>

#include <cstdlib>

#include "planted.h"

namespace faults {

bool changed() {
  return std::getenv("PLANT_CHANGES") != nullptr;
}

namespace {

/// Does its work in the first `calls` calls of a process alone.
Kernel add_only_in_first(int calls) {
  return [left = calls](const Call& call) mutable {
    if (left-- > 0) add(call);
  };
}

void plant_in_host_code(const Planter& planter) {
  const auto plant = [&](const char* name, Kernel after) {
    planter.plant("vector_add", name, add, std::move(after));
  };
  plant("unchanged", add);
  plant("first_call_only", add_only_in_first(1));
  // Enough for the calls that are checked one by one, so that only timed calls go without.
  plant("skips_timed_calls", add_only_in_first(12));
  plant("host_work", [](const Call& call) {
    spin_for(std::chrono::microseconds(20));
    add(call);
  });
  plant("swallowed_error", [](const Call&) { throw opgate::Unsupported("the launch failed; skipping"); });
  plant("throws", [](const Call&) { throw std::runtime_error("no algorithm for this shape"); });
  plant("aborts", [](const Call&) { std::abort(); });

  opgate::Implementation greedy;
  if (changed()) greedy.workspace = [](const opgate::Problem&) { return std::size_t{64} << 20; };
  planter.plant("vector_add", "larger_workspace", add, add, greedy);
}

}  // namespace
}  // namespace faults

OPGATE_PROVIDER(provider) {
  const rlimit no_core_files{};
  if (setrlimit(RLIMIT_CORE, &no_core_files) != 0) throw std::runtime_error("cannot switch off core files");
  const faults::Planter planter(provider);
  faults::plant_in_host_code(planter);
  faults::plant_in_additions(planter);
  faults::plant_in_sums(planter);
  faults::plant_in_products(planter);
  faults::plant_in_rows(planter);
}
