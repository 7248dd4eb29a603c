// Paired runs of kernels whose time differs from process to process, sampled as the scheduler does.
#include "measure/need.h"

#include <cmath>
#include <functional>
#include <map>
#include <random>

#include "judge/samples.h"

namespace opgate::measure {
namespace {

using Random = std::mt19937_64;
using Bias = std::function<double(Random&)>;

/// Twelve uniform values, since the standard's normal distribution differs between libraries.
double standard_normal(Random& random) {
  double sum = -6;
  for (int i = 0; i < 12; ++i) sum += static_cast<double>(random() >> 11) * 0x1p-53;
  return sum;
}

SpeedVerdict paired_run(Random& random, const Bias& bias, double ratio) {
  const judge::SpeedContext context = judge::gpu_context(Mode::paired, 200);
  CaseResult base;
  CaseResult head;
  Need need = Need::more_samples;
  for (int pass = 0; pass <= most_passes(Mode::paired) && need != Need::nothing; ++pass) {
    const std::array<std::pair<CaseResult*, double>, 2> sides{
        {{&base, 27'000 * std::exp(bias(random))}, {&head, 27'000 * ratio * std::exp(bias(random))}}};
    for (const auto& [side, time_ns] : sides) side->runs.push_back({.index = pass});
    for (std::int64_t block = 0, next_look = 6; block < 40 << std::min(pass, 2);) {
      for (const auto& [side, time_ns] : sides)
        side->runs.back().blocks.push_back({block, {time_ns * (1 + 0.004 * standard_normal(random))}});
      if (++block < next_look) continue;
      need = need_between(base, head, context);
      if (need != Need::more_samples) break;
      next_look += std::max<std::int64_t>(2, block / 4);
    }
  }
  return judge::judge_speed(base, head, context).verdict;
}

#ifdef NDEBUG
constexpr int runs = 4000;
#else
constexpr int runs = 100;
#endif

std::map<SpeedVerdict, double> shares_of_verdicts(const Bias& bias, double ratio) {
  Random random(1);
  std::map<SpeedVerdict, double> shares;
  for (int run = 0; run < runs; ++run) shares[paired_run(random, bias, ratio)] += 1.0 / runs;
  std::printf("at a ratio of %.2f: %.4f slower, %.4f undecided\n", ratio, shares[SpeedVerdict::slower],
              shares[SpeedVerdict::undecided]);
  return shares;
}

Bias normal_bias(double size) {
  return [size](Random& random) { return size * standard_normal(random); };
}

// As a cuBLAS product with a vector of its own did on an H100, where pairs were up to 2.7% apart.
TEST(ProcessBias, DoesNotFailUnchangedCode) {
  const Bias two_peaks = [](Random& random) { return random() % 2 == 0 ? 0 : 0.02; };
  for (const Bias& bias : {normal_bias(0.014), two_peaks}) {
    auto shares = shares_of_verdicts(bias, 1);
    EXPECT_LE(shares[SpeedVerdict::slower], 0.002);
    EXPECT_LE(shares[SpeedVerdict::undecided], 0.05);
  }
}

TEST(ProcessBias, OfTheUsualSizeHidesNoSlowdownOfTwoPercent) {
  EXPECT_GE(shares_of_verdicts(normal_bias(0.001), 1.02)[SpeedVerdict::slower], 0.95);
}

TEST(ProcessBias, HidesNoLargeSlowdown) {
  EXPECT_GE(shares_of_verdicts(normal_bias(0.014), 1.1)[SpeedVerdict::slower], 0.99);
}

TEST(Baselines, TakeMoreProcessesWhileTheirTimesDiffer) {
  EXPECT_TRUE(is_too_noisy_for_baseline(judge::timed_case({1e5, 1.3e5, 0.9e5, 1.1e5, 1.2e5})));
  EXPECT_FALSE(is_too_noisy_for_baseline(judge::timed_case({1e5, 1.01e5, 0.99e5, 1e5, 1e5})));
}

}  // namespace
}  // namespace opgate::measure
