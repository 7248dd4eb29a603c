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

  void add_mean_squares(const opgate_expected& expected, const Lines& lines) const override {
    for (std::int64_t i = 0; i < lines.pieces(); ++i)
      lines.mean_squares[i % lines.count] += mean_square_of_piece(expected, lines, i);
  }

  void compare(const Comparison& comparison, Tally* tally) const override {
    const Comparison own_comparison = comparison;
    Tally own = *tally;
    const std::int64_t count = comparison.expected.row_count * comparison.expected.row_length;
    for (std::int64_t i = 0; i < count; ++i) compare_element(own_comparison, i, own);
    *tally = own;
  }

  void scan(const View& view, std::int64_t count, Tally* tally) const override {
    Tally own = *tally;
    for (std::int64_t i = 0; i < count; ++i) scan_element(view, i, own);
    *tally = own;
  }

  void sweep_gaps(const View& axes, unsigned char old, unsigned char fresh,
                  std::uint64_t* changed) const override {
    const View own_axes = axes;
    std::uint64_t count = 0;
    for (std::int64_t i = 0; i < own_axes.elements; ++i)
      count += static_cast<std::uint64_t>(sweep_gap(own_axes, i, old, fresh));
    if (changed != nullptr) *changed += count;
  }

  void find_differences(const View& output, const void* other, const Stretches& stretches,
                        std::uint64_t* keys) const override {
    for (std::int64_t i = 0, stretch = 0; i < output.elements; ++i) {
      const std::uint64_t key = difference_key(output, other, stretches, i, stretch);
      keys[stretch] = std::max(keys[stretch], key);
    }
  }
};

}  // namespace

const Loops& cpu_loops() {
  static const CpuLoops loops;
  return loops;
}

}  // namespace opgate::worker
