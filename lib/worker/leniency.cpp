#include "worker/leniency.h"

#include <algorithm>
#include <cmath>

#include "worker/elements.h"

namespace opgate::worker {
namespace {

/// The largest amount from `least` to `most` that is accepted, to within a fifth. It is 0 where none is, and
/// infinite where all are.
double largest_accepted(double least, double most, const std::function<bool(double)>& accepts) {
  if (accepts(most)) return HUGE_VAL;
  double accepted = 0;
  while (most > least * 1.2) {
    const double middle = std::sqrt(least * most);
    if (accepts(middle)) {
      accepted = least = middle;
    } else {
      most = middle;
    }
  }
  return accepted;
}

class Spoiler {
 public:
  Spoiler(const View& output, const std::function<bool()>& accepts)
      : output_(output),
        accepts_(accepts),
        original_(static_cast<const char*>(output.data),
                  static_cast<const char*>(output.data) +
                      (output.offset(output.elements - 1) + 1) * size_of(output.dtype)) {
    for (std::int64_t i = 0; i < output.elements; ++i) {
      if (!is_finite(value(i))) continue;
      lowest_ = std::min(lowest_, value(i));
      highest_ = std::max(highest_, value(i));
    }
  }

  [[nodiscard]] double value(std::int64_t i) const {
    return load(original_.data(), output_.dtype, output_.offset(i));
  }

  /// The kernel's own error narrows the range on one side and widens it on the other, so it drops out.
  [[nodiscard]] double width_for_element(std::int64_t i) const {
    const double size = std::max({-lowest_, highest_, 1e-30});
    const double step = is_floating(output_.dtype) ? 2 * roundoff() * std::abs(value(i)) : 1;
    double width = 2 * step;  // so that one step more or less is not a large factor
    for (const double sign : {-1.0, 1.0}) {
      const auto accepts_offset = [&](double offset) { return accepts_with(i, i + 1, 1, sign * offset); };
      const double room = sign < 0 ? value(i) - lowest_ : highest_ - value(i);
      if (is_floating(output_.dtype)) {
        width += largest_accepted(std::max(step, size * roundoff()) / 4, 1024 * size, accepts_offset);
      } else if (room > 0) {
        width += std::min(room, largest_accepted(0.5, room, accepts_offset));
      }
    }
    return !is_floating(output_.dtype) && width >= highest_ - lowest_ + 2 ? HUGE_VAL : width;
  }

  [[nodiscard]] double width_for_scale() const {
    const double least = is_floating(output_.dtype) ? roundoff() : 1e-3;
    double width = 4 * least;
    for (const double sign : {-1.0, 1.0}) {
      width += largest_accepted(
          least, 1, [&](double share) { return accepts_with(0, output_.elements, 1 + sign * share, 0); });
    }
    return width;
  }

  /// The first elements are turned over within the range of the output's values.
  [[nodiscard]] double wrong_share() const {
    const auto elements = static_cast<double>(output_.elements);
    const auto accepts_count = [&](double count) {
      return accepts_with(0, std::llround(count), -1, lowest_ + highest_);
    };
    return std::min(elements, largest_accepted(1, elements, accepts_count) + 2) / elements;
  }

  /// Single elements at both ends and scattered between, every sign, and the order.
  [[nodiscard]] std::int64_t overlooked_faults() const {
    const std::int64_t last = output_.elements - 1;
    const double size = std::max({-lowest_, highest_, 1.0});
    std::int64_t overlooked = 0;
    for (std::int64_t n = 0; n < 16; ++n) {
      const auto scattered = static_cast<std::int64_t>(digest_word(1, static_cast<std::uint64_t>(n)) >> 1);
      const std::int64_t i = (n < 2 ? n : n < 4 ? 2 * last + 4 - n - 1 : scattered) % output_.elements;
      const double away = value(i) < (lowest_ + highest_) / 2 ? 1024 * size : -1024 * size;
      overlooked += is_finite(value(i)) && accepts_with(i, i + 1, 1, away) ? 1 : 0;
    }
    overlooked += is_floating(output_.dtype) && accepts_with(0, last + 1, -1, 0) ? 1 : 0;
    for (std::int64_t i = 0; i <= last; ++i)
      store(output_.data, output_.dtype, output_.offset(i), value(last - i));
    return overlooked + (accepts_and_restore() ? 1 : 0);
  }

 private:
  [[nodiscard]] double roundoff() const {
    return unit_roundoff(output_.dtype == Dtype::tf32 ? Dtype::f32 : output_.dtype);
  }

  /// Integers stay within the range that the output has, since a comparison may use them as indices.
  [[nodiscard]] bool accepts_with(std::int64_t first, std::int64_t end, double factor, double offset) const {
    for (std::int64_t i = first; i < end; ++i) {
      const double spoiled = value(i) * factor + offset;
      store(output_.data, output_.dtype, output_.offset(i),
            is_floating(output_.dtype) ? spoiled : std::clamp(std::round(spoiled), lowest_, highest_));
    }
    return accepts_and_restore();
  }

  [[nodiscard]] bool accepts_and_restore() const {
    const bool accepted = accepts_();
    std::ranges::copy(original_, static_cast<char*>(output_.data));
    return accepted;
  }

  const View& output_;
  const std::function<bool()>& accepts_;
  std::vector<char> original_;
  double lowest_ = HUGE_VAL;
  double highest_ = -HUGE_VAL;
};

}  // namespace

Leniency measure_leniency(const View& output, const std::function<bool()>& accepts) {
  constexpr std::int64_t most_candidates = 256;
  const Spoiler spoiler(output, accepts);
  std::vector<std::int64_t> by_size;
  for (std::int64_t i = 0; i < output.elements && std::ssize(by_size) < most_candidates; ++i) {
    if (is_finite(spoiler.value(i))) by_size.push_back(i);
  }
  if (by_size.empty()) return {};
  std::ranges::stable_sort(by_size, {}, [&](std::int64_t i) { return std::abs(spoiler.value(i)); });
  // A large element shows a relative limit, and a small one an absolute limit.
  Leniency leniency{spoiler.width_for_element(by_size.back()),
                    spoiler.width_for_element(by_size[by_size.size() / 16])};
  leniency.overlooked = spoiler.overlooked_faults();
  if (leniency.large_element == HUGE_VAL) {
    leniency.wrong_share = spoiler.wrong_share();
    leniency.scale = spoiler.width_for_scale();
  }
  return leniency;
}

}  // namespace opgate::worker
