#include "measure/isolation.h"

#include <algorithm>

#include "model/case.h"

namespace opgate::measure {

std::string implementation_of(const std::string& id) {
  const CaseIdParts parts = split_case_id(id);
  return parts.op + "/" + parts.impl;
}

Isolated isolate(const std::string& id, const CaseIds& earlier,
                 const std::function<bool(const CaseIds&)>& fails_after) {
  if (earlier.empty() || fails_after({})) return {};
  CaseIds siblings;
  std::ranges::copy_if(
      earlier, std::back_inserter(siblings),
      [own = implementation_of(id)](const std::string& other) { return implementation_of(other) == own; });
  // One earlier case makes the shortest command, and state mostly comes from the latest call or the first.
  if (siblings.size() > 1 && fails_after({siblings.back()})) return {.after = {siblings.back()}};
  if (siblings.size() > 1 && fails_after({siblings.front()})) return {.after = {siblings.front()}};
  if (!siblings.empty() && fails_after(siblings)) return {.after = siblings};
  if (siblings.size() == earlier.size()) return {};
  // A failure that comes at random follows this pattern in under one case in a hundred, whatever its rate.
  for (int round = 0; round < 3; ++round) {
    if (!fails_after(earlier) || fails_after({})) return {};
  }
  return {.is_own = false, .after = earlier};
}

}  // namespace opgate::measure
