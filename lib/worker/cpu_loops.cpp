#include <algorithm>

#include "worker/loops.h"

namespace opgate::worker {
namespace {

class CpuLoops final : public Loops {
 public:
  void set(Span span, unsigned char byte) const override {
    std::memset(span.data, byte, static_cast<std::size_t>(span.bytes));
  }

  void copy(Span to, const char* from) const override {
    std::memcpy(to.data, from, static_cast<std::size_t>(to.bytes));
  }

  void digest(Span span, std::uint64_t* sum) const override {
    std::uint64_t total = 0;
    for (std::int64_t i = 0; i < span.bytes / 8; ++i) {
      std::uint64_t word = 0;
      std::memcpy(&word, span.data + 8 * i, sizeof word);
      total += digest_word(word, static_cast<std::uint64_t>(i));
    }
    *sum += total;
  }

  void count_other(Span span, unsigned char byte, std::uint64_t* count) const override {
    const std::int64_t same = std::count(span.data, span.data + span.bytes, static_cast<char>(byte));
    *count += static_cast<std::uint64_t>(span.bytes - same);
  }

  // The local copies tell the compiler that no store changes them, so it lifts the switches out of the loops.
  void fill(const View& view, const Recipe& recipe) const override {
    const View own_view = view;
    const Recipe own_recipe = recipe;
    for (std::int64_t i = 0; i < own_view.elements; ++i) fill_element(own_view, own_recipe, i);
  }

  void compare(const View& output, const opgate_expected& expected, bool exact, Tally* tally) const override {
    Tally own = *tally;
    const std::int64_t count = expected.row_count * expected.row_length;
    for (std::int64_t i = 0; i < count; ++i) compare_element(output, expected, exact, i, own);
    *tally = own;
  }

  void scan(const View& view, std::int64_t count, Tally* tally) const override {
    Tally own = *tally;
    for (std::int64_t i = 0; i < count; ++i) scan_element(view, i, own);
    *tally = own;
  }
};

}  // namespace

const Loops& cpu_loops() {
  static const CpuLoops loops;
  return loops;
}

}  // namespace opgate::worker
