// The families of findings, and their order.
#pragma once

#include "model/finding.h"

namespace opgate::judge {

/// It shows in the suite or a baseline, so an audit finds it without a run.
constexpr bool is_loosening(FindingKind kind) {
  return kind >= FindingKind::tolerance_loosened && kind <= FindingKind::baseline_worsened;
}

/// It is a figure that grew from the base's, so accepting it sets a new level.
constexpr bool is_growth(FindingKind kind) {
  return kind == FindingKind::slower || kind == FindingKind::less_accurate ||
         kind == FindingKind::more_memory;
}

/// The case or, failing that, the file that a finding is about.
const std::string& subject_of(const Finding& finding);

/// Infinite where the finding is about a figure and has no size, such as a limit that was deleted.
double extent_of(const Finding& finding);

/// By kind, and then by extent.
bool is_worse(const Finding& a, const Finding& b);

}  // namespace opgate::judge
