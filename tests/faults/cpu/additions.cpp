#include <sys/mman.h>

#include <cfloat>
#include <thread>

#include "planted.h"

namespace faults {
namespace {

// One copy of the loop, since two at different addresses may differ in speed.
[[gnu::noinline]] void add_range(const Addition& add, std::int64_t first, std::int64_t end) {
  for (std::int64_t i = first; i < end; ++i) add.out[i] = add.a[i] + add.b[i];
}

Kernel add_in_blocks(std::int64_t length) {
  return [length](const Call& call) {
    const Addition add(call);
    for (std::int64_t first = 0; first < add.n; first += length)
      add_range(add, first, std::min(first + length, add.n));
  };
}

Kernel add_named(const char* name) {
  return [name](const Call& call) {
    call.report_kernel(name);
    add(call);
  };
}

/// Through memory, and without vector instructions.
void add_one_by_one(const Call& call) {
  const Addition add(call);
  volatile float* out = add.out;
  for (std::int64_t i = 0; i < add.n; ++i) {
    out[i] = add.a[i];
    out[i] = out[i] + add.b[i];
  }
}

Kernel add_cached_by_pointer() {
  return [key = static_cast<float*>(nullptr), kept = std::vector<float>()](const Call& call) mutable {
    const Addition add(call);
    if (key != add.a) {
      add_range(add, 0, add.n);
      kept.assign(add.out, add.out + add.n);
      key = add.a;
    }
    std::copy(kept.begin(), kept.end(), add.out);
  };
}

void add_through_input(const Call& call) {
  const Addition add(call);
  for (std::int64_t i = 0; i < add.n; ++i) add.a[i] += add.b[i];
  std::copy_n(add.a, add.n, add.out);
}

/// The guard against overflow takes NaN for too large.
void add_and_saturate(const Call& call) {
  const Addition add(call);
  for (std::int64_t i = 0; i < add.n; ++i) add.out[i] = std::min(FLT_MAX, add.a[i] + add.b[i]);
}

void* map_or_throw(std::size_t bytes, int protection) {
  void* pages = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return pages;
}

}  // namespace

void add(const Call& call) {
  const Addition add(call);
  add_range(add, 0, add.n);
}

void add_by_name(const Call& call) {
  add_named("add_by_fours")(call);
}

void clear_sums(const Call& call) {
  const Addition add(call);
  std::fill_n(add.out, add.n, 0.0F);
}

void plant_in_additions(const Planter& planter) {
  const auto plant = [&](const char* name, Kernel after) {
    planter.plant("vector_add", name, add, std::move(after));
  };
  plant("odd_tail",
        [](const Call& call) { add_range(Addition(call), 0, call.tensor(2).elements() / 4 * 4); });
  plant("lost_nan", add_and_saturate);
  plant("lost_vector_loads", add_one_by_one);
  plant("cached_by_pointer", add_cached_by_pointer());
  plant("one_past_the_end",
        [](const Call& call) { add_range(Addition(call), 0, call.tensor(2).elements() + 1); });
  plant("input_as_scratch", add_through_input);
  plant("endless_loop", [](const Call&) { std::this_thread::sleep_for(std::chrono::seconds(30)); });
  plant("illegal_address", [](const Call&) { *static_cast<volatile char*>(map_or_throw(1, PROT_NONE)) = 0; });
  plant("out_of_memory", [](const Call&) { map_or_throw(std::size_t{1} << 60, PROT_WRITE); });

  planter.plant("vector_add", "renamed_kernel", add_named("add"), add_named("add_v2"));
  planter.plant("vector_add", "other_block_size", add_in_blocks(8192), add_in_blocks(16384));
  planter.plant("vector_add", "faster", add_one_by_one, add);
}

}  // namespace faults
