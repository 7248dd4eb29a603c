#pragma once

#include "judge/speed.h"

namespace opgate::measure {

/// Each start of fresh processes costs about a second, so a case gets no more than this many further ones.
inline constexpr int most_passes = 6;

enum class Need { nothing, more_samples, confirmation };

/// What the judge still lacks for a verdict on a case's speed. A confirmation takes fresh processes.
Need need_between(const CaseResult& base, const CaseResult& head, const judge::SpeedContext& context);

}  // namespace opgate::measure
