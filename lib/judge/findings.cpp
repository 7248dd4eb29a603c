#include "judge/findings.h"

#include <cmath>

namespace opgate::judge {

const std::string& subject_of(const Finding& finding) {
  return finding.case_id.empty() ? finding.file : finding.case_id;
}

double extent_of(const Finding& finding) {
  return finding.size.value_or(finding.before || finding.after ? HUGE_VAL : 0);
}

bool is_worse(const Finding& a, const Finding& b) {
  return a.kind != b.kind ? a.kind < b.kind : std::abs(extent_of(a)) > std::abs(extent_of(b));
}

}  // namespace opgate::judge
