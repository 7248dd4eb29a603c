#pragma once

#include "model/verdict.h"

namespace opgate::judge {

/// The geometric mean of each operator's time ratios, by name. The interval is that of the measurements;
/// where a case has none, the scatter of the cases stands in.
std::vector<OperatorSummary> summarise_operators(const Verdict& verdict);

}  // namespace opgate::judge
