#include "audit/comparison.h"

#include "audit/baseline_changes.h"
#include "audit/learned_catalog.h"
#include "audit/suite_changes.h"

namespace opgate::audit {

Changes compare(const Comparison& comparison) {
  const Catalog catalog = learn_catalog(comparison.catalog, {&comparison.base, &comparison.head});
  const CaseList base(comparison.base.suite, catalog);
  const CaseList head(comparison.head.suite, catalog);
  Changes changes = case_changes(comparison, base, head);
  for (Change& change : suite_wide_changes(comparison, head)) changes.push_back(std::move(change));
  for (Change& change : baseline_changes(comparison, base, head)) changes.push_back(std::move(change));
  return changes;
}

std::vector<Case> cases_of(const Snapshot& snapshot, const Catalog& catalog, DeviceKind device) {
  return suite::expand_leniently(snapshot.suite, learn_catalog(catalog, {&snapshot}), device);
}

}  // namespace opgate::audit
