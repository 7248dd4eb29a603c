// What a run cannot record, such as `assert abs(a - b).max() < 1e-3`, in its tests and their helpers.
#pragma once

#include "audit/case_list.h"

namespace opgate::audit {

/// What `known` has reported already is left out.
LimitChanges changes_in_tests_that_ran(const repo::WorkTree& work_tree, const repo::Tree& base_tree,
                                       const Snapshot& head, const Result& run, const LimitChanges& known);

}  // namespace opgate::audit
