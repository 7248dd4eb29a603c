// Seeded noise of five kinds, sampled the way lib/measure does: look often, stop when decided, confirm a
// suspect. OPGATE_SUITE_RUNS sets the number of suite runs for each kind.
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "samples.h"
#include "stats/summary.h"

namespace opgate::judge {
namespace {

enum class Noise { skewed, two_peaked, drifting, quantised, constant };
constexpr auto names_of(Noise) {
  return std::to_array<std::string_view>({"skewed", "two_peaked", "drifting", "quantised", "constant"});
}

constexpr int suite_cases = 200;
constexpr double true_time_ns = 20'000;

int suite_runs() {
  if (const char* given = std::getenv("OPGATE_SUITE_RUNS")) return std::stoi(given);
#ifdef NDEBUG
  return 210;  // over a thousand for the five kinds together
#else
  return 3;
#endif
}

/// One case on a device. The distributions are spelt out, since the standard's differ between libraries.
class SimulatedCase {
 public:
  SimulatedCase(Noise noise, std::uint64_t seed, double ratio)
      : noise_(noise), random_(seed), ratio_(ratio), size_(0.001 * std::pow(50, uniform())) {}

  CaseResult base;
  CaseResult head;

  void start_processes() {
    for (CaseResult* side : {&base, &head}) side->runs.push_back({.index = std::ssize(side->runs)});
  }

  void sample_up_to(int blocks) {
    while (std::ssize(base.runs.back().blocks) < blocks) {
      const bool base_first = uniform() < 0.5;
      add_block(base_first ? base : head, base_first ? 1 : ratio_);
      add_block(base_first ? head : base, base_first ? ratio_ : 1);
    }
  }

  /// Looks at fresh processes until the case is decided or has had its blocks.
  SpeedVerdict measure(const SpeedContext& context) {
    start_processes();
    SpeedVerdict verdict = SpeedVerdict::undecided;
    for (int blocks = 6; blocks <= 42 && verdict == SpeedVerdict::undecided; blocks += blocks < 10 ? 2 : 4) {
      sample_up_to(blocks);
      verdict = judge_speed(base, head, context).verdict;
    }
    return verdict;
  }

  SpeedVerdict measure_and_confirm(const SpeedContext& context) {
    const SpeedVerdict first = measure(context);
    return first == SpeedVerdict::slower ? measure(context) : first;
  }

  /// Five processes make the baseline, and the head gets up to three. Each has a bias of about 3%, and one in
  /// a hundred is half as slow again.
  SpeedVerdict measure_against_baseline(const SpeedContext& context) {
    const auto add_process = [&](CaseResult& side) {
      side.runs.push_back({.index = std::ssize(side.runs)});
      const double bias = std::exp(0.03 * bell()) * (uniform() < 0.01 ? 1.5 : 1);
      drift_ = 0;
      for (int block = 0; block < 6; ++block) add_block(side, bias);
    };
    while (base.runs.size() < 5) add_process(base);
    SpeedVerdict verdict = SpeedVerdict::undecided;
    while (head.runs.size() < 3 && (verdict == SpeedVerdict::undecided || verdict == SpeedVerdict::slower)) {
      add_process(head);
      verdict = judge_speed(base, head, context).verdict;
    }
    return verdict;
  }

 private:
  double uniform() { return (static_cast<double>(random_() >> 11U) + 0.5) * 0x1p-53; }
  double bell() { return (uniform() + uniform() + uniform() - 1.5) * 2; }

  double sample(double time, bool upper_peak) {
    switch (noise_) {
      case Noise::skewed:
        return time * (1 - size_ * std::log(uniform()) * (uniform() < 0.05 ? 20 : 1));
      case Noise::two_peaked:
        return time * (1 + (upper_peak ? 4 * size_ : 0) + 0.0005 * bell());
      case Noise::drifting:
        return time * std::exp(drift_ + size_ / 2 * bell());
      case Noise::quantised: {
        const double tick = true_time_ns * size_;
        return tick * std::round(time * (1 + size_ / 2 * bell()) / tick);
      }
      default:
        return time;
    }
  }

  void add_block(CaseResult& side, double ratio) {
    std::vector<Block>& blocks = side.runs.back().blocks;
    const bool upper_peak = uniform() < 0.4;  // a whole block shares it, which is the hard case
    drift_ += size_ * (0.1 + 0.2 * bell());
    Block block{std::ssize(blocks), std::vector<double>(5)};
    for (double& time : block.time_ns) time = sample(true_time_ns * ratio, upper_peak);
    blocks.push_back(std::move(block));
  }

  Noise noise_;
  std::mt19937_64 random_;
  double ratio_;
  double size_;  ///< of the noise: from 0.1% to 5%, so from far under the threshold to far over it
  double drift_ = 0;
};

class Simulation : public testing::TestWithParam<Noise> {};

TEST_P(Simulation, UnchangedCodeFailsUnderOnceInAThousandSuiteRuns) {
  const SpeedContext context = gpu_context(Mode::paired, suite_cases);
  const int cases = suite_runs() * suite_cases;
  int suspects = 0;
  int failures = 0;
  for (int seed = 0; seed < cases; ++seed) {
    SimulatedCase simulated(GetParam(), seed, 1);
    if (simulated.measure(context) != SpeedVerdict::slower) continue;
    ++suspects;
    failures += simulated.measure(context) == SpeedVerdict::slower ? 1 : 0;
  }
  fmt::print("{}: {} suite runs, {} suspects, {} false failures\n", name_of(GetParam()), suite_runs(),
             suspects, failures);
  EXPECT_LT(failures * 1000, suite_runs());
}

TEST_P(Simulation, IntervalsCoverAsTheyClaim) {
  const SpeedContext context = gpu_context(Mode::paired, suite_cases);
  const int trials = std::clamp(suite_runs() * 20, 400, 20'000);
  for (const int blocks : {6, 20}) {
    double covered_95 = 0;
    double covered_99 = 0;
    for (int seed = 0; seed < trials; ++seed) {
      SimulatedCase simulated(GetParam(), seed, 1);
      simulated.start_processes();
      simulated.sample_up_to(blocks);
      const Estimate ratio = *time_ratio(simulated.base, simulated.head, context);
      const SpeedJudgement speed = judge_speed(simulated.base, simulated.head, context);
      covered_95 += ratio.low <= 1 && ratio.high >= 1 ? 1.0 / trials : 0;
      covered_99 += speed.low <= 1 && speed.high >= 1 ? 1.0 / trials : 0;
    }
    fmt::print("{}, {} blocks: 95% intervals cover {:.1f}%, 99% intervals {:.1f}%\n", name_of(GetParam()),
               blocks, covered_95 * 100, covered_99 * 100);
    EXPECT_GT(covered_95, 0.95 - 3 * std::sqrt(0.95 * 0.05 / trials) - 0.005);
    EXPECT_GT(covered_99, 0.99 - 3 * std::sqrt(0.99 * 0.01 / trials) - 0.005);
  }
}

TEST_P(Simulation, ASlowdownOverTheNoiseIsCaughtEarly) {
  const SpeedContext context = gpu_context(Mode::paired, suite_cases);
  std::size_t blocks = 0;
  for (int seed = 0; seed < suite_cases; ++seed) {
    SimulatedCase simulated(GetParam(), seed, 1.5);
    EXPECT_EQ(simulated.measure_and_confirm(context), SpeedVerdict::slower) << "seed " << seed;
    for (const ProcessRun& run : simulated.head.runs) blocks += run.blocks.size();
  }
  EXPECT_LT(blocks, 16U * suite_cases);
}

TEST_P(Simulation, TwoThresholdsAreSeldomCalledSame) {
  const SpeedContext context = gpu_context(Mode::paired, suite_cases);
  constexpr int trials = 300;
  int same = 0;
  for (int seed = 0; seed < trials; ++seed) {
    same += SimulatedCase(GetParam(), seed, 1.02).measure_and_confirm(context) == SpeedVerdict::same ? 1 : 0;
  }
  fmt::print("{}: {} of {} slowdowns of 2% are called same\n", name_of(GetParam()), same, trials);
  EXPECT_LE(same, trials / 50);
}

TEST_P(Simulation, UnchangedCodeHoldsAgainstABaselineWhoseProcessesDiffer) {
  const SpeedContext context = gpu_context(Mode::stored, suite_cases);
  const int cases = suite_runs() * suite_cases / 10;
  int failures = 0;
  int undecided = 0;
  for (int seed = 0; seed < cases; ++seed) {
    const SpeedVerdict verdict = SimulatedCase(GetParam(), seed, 1).measure_against_baseline(context);
    failures += verdict == SpeedVerdict::slower ? 1 : 0;
    undecided += verdict == SpeedVerdict::undecided ? 1 : 0;
  }
  fmt::print("{}, stored: {} cases, {} false failures, {} undecided\n", name_of(GetParam()), cases, failures,
             undecided);
  EXPECT_LT(failures * 1000 * suite_cases, cases);
}

INSTANTIATE_TEST_SUITE_P(Noises, Simulation,
                         testing::Values(Noise::skewed, Noise::two_peaked, Noise::drifting, Noise::quantised,
                                         Noise::constant),
                         [](const auto& tested) { return std::string(name_of(tested.param)); });

}  // namespace
}  // namespace opgate::judge
