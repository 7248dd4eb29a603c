#pragma once

#include "audit/case_list.h"
#include "audit/comparison.h"

namespace opgate::audit {

/// Cases that came and went, and the changes in the limits of those that stayed.
Changes case_changes(const Comparison& comparison, const CaseList& base, const CaseList& head);

/// What the suite sets for the run as a whole.
Changes suite_wide_changes(const Comparison& comparison, const CaseList& head);

}  // namespace opgate::audit
