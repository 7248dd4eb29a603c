#include <cmath>

#include "for_all.h"
#include "samples.h"

namespace opgate::judge {
namespace {

struct DrawnComparison {
  CaseResult base;
  CaseResult head;
  SpeedContext context;
};

CaseResult draw_case(double time_ns, int runs, int blocks, double noise) {
  CaseResult measured;
  for (int run = 0; run < runs; ++run) {
    measured.runs.push_back(
        steady_run(run, time_ns * (1 + noise * draw(-10, 10) / 10), blocks, noise, draw(0, 3)));
    if (draw(0, 15) == 0) measured.runs.back().disturbance = "a neighbour";
  }
  return measured;
}

DrawnComparison draw_comparison() {
  const Mode mode = draw(0, 1) == 0 ? Mode::paired : Mode::stored;
  const double time_ns = 1000 * std::pow(2, draw(0, 8));
  const double noise = 0.0005 * std::pow(2, draw(0, 7));
  const double ratio = std::exp(std::pow(draw(-80, 80) / 100.0, 3));
  const int blocks = draw(1, 24);
  const int runs = draw(1, 3);
  return {draw_case(time_ns, mode == Mode::paired ? runs : draw(1, 5), blocks, noise),
          draw_case(time_ns * ratio, runs, blocks, noise), gpu_context(mode, draw(1, 200))};
}

TEST(SpeedProperty, SwappingTheSidesSwapsSlowerAndFaster) {
  expect_for_all([] {
    const auto [base, head, context] = draw_comparison();
    const SpeedVerdict there = judge_speed(base, head, context).verdict;
    const SpeedVerdict back = judge_speed(head, base, context).verdict;
    RC_ASSERT((there == SpeedVerdict::slower) == (back == SpeedVerdict::faster));
    RC_ASSERT((there == SpeedVerdict::faster) == (back == SpeedVerdict::slower));
  });
}

TEST(SpeedProperty, ASlowerHeadNeverGetsABetterVerdict) {
  const auto badness = [](SpeedVerdict verdict) {
    constexpr std::array order{SpeedVerdict::faster, SpeedVerdict::same, SpeedVerdict::undecided,
                               SpeedVerdict::slower};
    return std::find(order.begin(), order.end(), verdict) - order.begin();
  };
  expect_for_all([&] {
    auto [base, head, context] = draw_comparison();
    const auto before = badness(judge_speed(base, head, context).verdict);
    const double factor = 1 + 0.0005 * std::pow(2, draw(0, 9));
    for (ProcessRun& run : head.runs) {
      for (Block& block : run.blocks) {
        for (double& time : block.time_ns) time *= factor;
      }
    }
    RC_ASSERT(badness(judge_speed(base, head, context).verdict) >= before);
  });
}

TEST(SpeedProperty, ACaseIsNeverSlowerOrFasterThanItself) {
  expect_for_all([] {
    const auto [base, head, context] = draw_comparison();
    const SpeedVerdict verdict = judge_speed(base, base, context).verdict;
    RC_ASSERT(verdict == SpeedVerdict::same || verdict == SpeedVerdict::undecided);
  });
}

}  // namespace
}  // namespace opgate::judge
