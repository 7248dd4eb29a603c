// Comparisons for outputs that have more than one right answer. Each gives a score for Operator::compare: 0
// is right, and over 1 fails. The tensors are dense, and in host memory.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "opgate/call.hpp"

namespace opgate {
inline namespace v1 {

inline constexpr double wrong_score = HUGE_VAL;

/// Where a value of a narrow dtype stands among that dtype's values, after rounding and saturating.
inline std::int64_t steps_from_zero(Dtype dtype, double value) {
  const auto size = static_cast<float>(std::fabs(value));
  std::int64_t steps = 0;
  switch (dtype) {
    case Dtype::f4e2m1:
      steps = float_to_e2m1(size);
      break;
    case Dtype::f8e4m3:
      steps = detail::E4m3::encode(std::min(size, 448.0F));
      break;
    case Dtype::f8e5m2:
      steps = detail::E5m2::encode(std::min(size, 57344.0F));
      break;
    case Dtype::f16:
      steps = float_to_f16(size);
      break;
    case Dtype::bf16:
      steps = float_to_bf16(size);
      break;
    case Dtype::f8e8m0:
      return std::llround(std::log2(std::max(std::fabs(value), 0x1p-127)));
    case Dtype::i8:
      return std::llrint(std::clamp(value, -128.0, 127.0));
    case Dtype::u8:
      return std::llrint(std::clamp(value, 0.0, 255.0));
    case Dtype::i16:
      return std::llrint(std::clamp(value, -32768.0, 32767.0));
    case Dtype::u16:
      return std::llrint(std::clamp(value, 0.0, 65535.0));
    default:
      if (is_floating(dtype))
        throw std::invalid_argument("steps are counted in 16 bits or fewer, and in integers");
      return std::llrint(value);
  }
  return value < 0 ? -steps : steps;
}

/// For low-bit outputs. Every value must lie within one step of its rounded `expected` one, and `share` of
/// them must equal it.
inline double match_within_a_step(const Tensor& found, const std::vector<double>& expected,
                                  double share = 0.99) {
  if (static_cast<std::int64_t>(expected.size()) != found.elements() * (found.dtype == Dtype::f4e2m1 ? 2 : 1))
    throw std::invalid_argument("match_within_a_step needs one expected value for each that was found");
  double off = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double value = found.decoded(static_cast<std::int64_t>(i));
    if (std::isnan(value) != std::isnan(expected[i])) return wrong_score;
    if (std::isnan(value)) continue;
    if (std::isinf(value) && value != expected[i]) return wrong_score;
    const std::int64_t distance =
        std::abs(steps_from_zero(found.dtype, value) - steps_from_zero(found.dtype, expected[i]));
    if (distance > 1) return wrong_score;
    off += static_cast<double>(distance);
  }
  return off == 0 ? 0 : std::min(off / ((1 - share) * static_cast<double>(expected.size())), wrong_score);
}

/// `indices` names the k largest of each row of `scores`, in any order. Of scores that lie within `tolerance`
/// of each other, any may be chosen.
inline double is_top_k(const Tensor& scores, const Tensor& indices, double tolerance = 0) {
  const std::int64_t width = scores.shape[scores.ndim - 1];
  const std::int64_t k = indices.shape[indices.ndim - 1];
  for (std::int64_t row = 0; row * k < indices.elements(); ++row) {
    std::vector<bool> chosen(static_cast<std::size_t>(width));
    double lowest = HUGE_VAL;
    for (std::int64_t i = 0; i < k; ++i) {
      const std::int64_t index = load_integer(indices.pointer, indices.dtype, row * k + i);
      if (index < 0 || index >= width || chosen[static_cast<std::size_t>(index)]) return wrong_score;
      chosen[static_cast<std::size_t>(index)] = true;
      lowest = std::min(lowest, scores.at(row * width + index));
    }
    for (std::int64_t index = 0; index < width; ++index) {
      if (!chosen[static_cast<std::size_t>(index)] && scores.at(row * width + index) > lowest + tolerance)
        return wrong_score;
    }
  }
  return 0;
}

/// Whether one draw from each of many distributions follows them. A right sampler scores over 1 with a chance
/// of `false_alarm` at most, for any number of draws.
class DrawTest {
 public:
  /// `weights` are the probabilities of the outcomes that may be drawn, up to a factor, the likeliest first.
  void add(const std::vector<double>& weights, std::size_t drawn) {
    double total = 0;
    double before = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      total += weights[i];
      before += i < drawn ? weights[i] : 0;
    }
    // A place at random within the outcome's share makes the quantiles of right draws uniform.
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    quantiles_.push_back((before + weights.at(drawn) * static_cast<double>(state_ >> 11) * 0x1p-53) / total);
    rarest_.add(weights.back() / total, drawn + 1 == weights.size());
    likeliest_.add(weights.front() / total, drawn == 0);
  }

  /// The largest of three tests, each at a third of the rate. One is Kolmogorov's, with the bound of
  /// Dvoretzky, Kiefer and Wolfowitz. The others count, with Chernoff's bound, the least likely outcome,
  /// where top-k and top-p go wrong, and the likeliest, which a greedy sampler takes.
  [[nodiscard]] double score(double false_alarm = 1e-9) {
    std::sort(quantiles_.begin(), quantiles_.end());
    const auto count = static_cast<double>(quantiles_.size());
    double gap = 0;
    for (std::size_t i = 0; i < quantiles_.size(); ++i) {
      const auto below = static_cast<double>(i);
      gap = std::max({gap, quantiles_[i] - below / count, (below + 1) / count - quantiles_[i]});
    }
    const double surprise =
        std::max({2 * count * gap * gap, rarest_.surprise(count), likeliest_.surprise(count)});
    return std::sqrt(surprise / std::log(6 / false_alarm));
  }

 private:
  struct Tally {
    void add(double chance, bool is_drawn) {
      expected += chance;
      drawn += is_drawn ? 1 : 0;
    }
    /// The draws times the Kullback-Leibler divergence of the share drawn from the share expected.
    [[nodiscard]] double surprise(double count) const {
      const auto term = [](double seen, double due) {
        return seen > 0 ? seen * std::log(seen / std::max(due, 1e-300)) : 0;
      };
      return term(drawn, expected) + term(count - drawn, count - expected);
    }

    double expected = 0;
    double drawn = 0;
  };

  std::vector<double> quantiles_;
  Tally rarest_;
  Tally likeliest_;
  std::uint64_t state_ = 0x853C49E6748FEA9BULL;
};

}  // namespace v1
}  // namespace opgate
