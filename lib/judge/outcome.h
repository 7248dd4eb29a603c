#pragma once

#include "model/verdict.h"

namespace opgate::judge {

/// Why the results as a whole cannot pass, whatever their cases say: one is incomplete, or measured nothing.
std::vector<std::string> gaps_in(const Verdict& verdict);

/// What follows from the verdict's findings, cases and gaps. A failure outranks an undecided case.
Outcome outcome_of(const Verdict& verdict);

}  // namespace opgate::judge
