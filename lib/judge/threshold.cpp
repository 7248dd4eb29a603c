#include "judge/threshold.h"

#include <fmt/format.h>

#include "judge/accept.h"
#include "judge/wording.h"

namespace opgate::judge {
namespace {

/// On one H100, an unchanged kernel took 3.94 us in every process of one run and 3.50 us in those of another.
constexpr double stored_least_ns = 500;
/// Events add 2 to 3 us to every reading, and not quite the same in every process.
constexpr double events_least_ns = 500;
/// One reading of the host's clock, and a cache miss or two.
constexpr double host_least_ns = 100;

/// Two runs of a test's kernels agreed within 3.4% for 95% of them, and 14% at worst.
constexpr double test_threshold = 0.10;
constexpr double test_least_ns = 500;

double least_ns_of(Origin origin, const SpeedContext& context, std::optional<Timer> own_timer) {
  if (origin == Origin::test) return test_least_ns;
  // A harness, like a replayed graph, gives the mean of many calls, which is finer than its clock.
  if (origin == Origin::command || own_timer == Timer::events)
    return own_timer == Timer::events ? traits_of(context.device).least_ns : 0;
  const Timer timer = own_timer.value_or(context.head_timer);
  if (timer == Timer::events) return events_least_ns;
  if (timer == Timer::host) return host_least_ns;
  return context.mode == Mode::paired || timer == Timer::cupti ? traits_of(context.device).least_ns : 0;
}

Threshold paired_threshold(Origin origin, const Rules& rules, const SpeedContext& context,
                           const DeviceTraits& device) {
  const double fallback = device.unshared_threshold;
  if (origin != Origin::provider)
    return {.share = rules.threshold.value_or(origin == Origin::test ? test_threshold : fallback)};
  const double usual = rules.threshold.value_or(device.paired_threshold);
  const bool events = context.head_timer == Timer::events;
  if (usual >= fallback || (context.shared_buffers && !events)) return {.share = usual};
  return {
      .share = fallback,
      .note = fmt::format("The threshold is {} instead of {}, since {}.", percent(fallback), percent(usual),
                          events ? "CUDA events did the timing" : "the sides did not share buffers")};
}

/// Where the suite sets no `stored_threshold`.
Threshold default_stored_threshold(const std::string& id, const Rules& rules, const SpeedContext& context,
                                   const DeviceTraits& device) {
  Threshold threshold{.share =
                          context.same_card ? device.stored_threshold : device.stored_threshold_elsewhere};
  if (const auto learned = context.learned_thresholds.find(id); learned != context.learned_thresholds.end()) {
    threshold.share = learned->second;
    threshold.learned = true;
    threshold.note = fmt::format("The threshold of {} is learned from this case's noise in the history.",
                                 percent(threshold.share));
  }
  if (rules.threshold > threshold.share) threshold = {.share = *rules.threshold};
  if (context.head_timer == Timer::cupti && device.is_gpu) threshold.least_ns = stored_least_ns;
  return threshold;
}

Threshold stored_threshold(const std::string& id, const Rules& rules, const SpeedContext& context,
                           const DeviceTraits& device) {
  Threshold threshold = rules.stored_threshold ? Threshold{.share = *rules.stored_threshold}
                                               : default_stored_threshold(id, rules, context, device);
  threshold.accepted = accepted_level(context.merged_acceptances, FindingKind::slower, id);
  if (threshold.accepted > 0) {
    append_sentence(threshold.note,
                    "It is judged against a slowdown that was accepted after the baseline was recorded; "
                    "`opgate baseline update` ends that.");
  }
  return threshold;
}

}  // namespace

Threshold time_threshold(const std::string& id, const Rules& rules, const SpeedContext& context,
                         std::optional<Timer> timer) {
  const Origin origin = origin_of(id);
  const DeviceTraits& device = traits_of(timer == Timer::host ? DeviceKind::cpu : context.device);
  Threshold threshold = context.mode == Mode::paired ? paired_threshold(origin, rules, context, device)
                                                     : stored_threshold(id, rules, context, device);
  threshold.least_ns = std::max(threshold.least_ns, least_ns_of(origin, context, timer));
  return threshold;
}

Threshold call_threshold(const Rules& rules) {
  // The call times of identical code differed by up to 19% or 4.5 us.
  return {.share = std::max(0.25, rules.threshold.value_or(0)), .least_ns = 8000};
}

}  // namespace opgate::judge
