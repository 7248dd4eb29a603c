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

/// Gives zeros in some calls, which count from 1 in each process.
Kernel add_except_in(bool (*is_wrong)(int call)) {
  return [is_wrong, calls = 0](const Call& call) mutable {
    add_by_name(call);
    if (is_wrong(++calls)) clear_sums(call);
  };
}

void plant_in_rare_calls(const Planter& planter) {
  planter.plant("vector_add", "wrong_first_call", add_by_name,
                add_except_in([](int call) { return call == 1; }));
  opgate::Implementation declared;
  declared.nondeterministic = true;
  for (const char* name : {"seventh_call", "seventh_call_of_fallback"}) {
    planter.plant("vector_add", name, add_by_name, add_except_in([](int call) { return call % 7 == 0; }),
                  declared);
  }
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
  provider.add(faults::running_sum());
  faults::plant_in_host_code(planter);
  faults::plant_in_rare_calls(planter);
  faults::plant_in_additions(planter);
  faults::plant_in_sums(planter);
  faults::plant_in_products(planter);
  faults::plant_in_groups(planter);
  faults::plant_in_rows(planter);
  faults::plant_in_running_sums(planter);
}
