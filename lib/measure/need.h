#pragma once

#include "judge/speed.h"

namespace opgate::measure {

/// Each start of fresh processes costs about a second, so a case gets no more than this many further ones.
/// Without pairing, more processes are the only thing that narrows an interval.
constexpr int most_passes(Mode mode) {
  return mode == Mode::paired ? 6 : 24;
}

enum class Need { nothing, more_samples, confirmation };

/// What the judge still lacks for a verdict on a case's speed. A confirmation takes fresh processes.
Need need_between(const CaseResult& base, const CaseResult& head, const judge::SpeedContext& context);

/// The same by the times alone, whatever else is wrong.
Need need_for_speed(const CaseResult& base, const CaseResult& head, const judge::SpeedContext& context);

/// Whether its processes differ too much for a later run to be judged against it.
bool is_too_noisy_for_baseline(const CaseResult& measured);

}  // namespace opgate::measure
