// The families of findings, and their order.
#pragma once

#include "model/finding.h"

namespace opgate::judge {

constexpr bool is_loosening(FindingKind kind) {
  return has_trait(kind, FindingTraits::loosening);
}
constexpr bool is_growth(FindingKind kind) {
  return has_trait(kind, FindingTraits::growth);
}

/// The case or, failing that, the file that a finding is about.
const std::string& subject_of(const Finding& finding);

/// Infinite where the finding is about a figure and has no size, such as a limit that was deleted.
double extent_of(const Finding& finding);

/// By kind, and then by extent.
bool is_worse(const Finding& a, const Finding& b);

}  // namespace opgate::judge
