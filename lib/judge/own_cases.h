// What is particular to a project's own tests and benchmarks, whose ids and inputs follow from its code.
#pragma once

#include "model/result.h"

namespace opgate::judge {

/// What harmless edits leave of an id: a test's name without its file and class, and a script's values
/// without the names of their variables.
std::string essence_of(const std::string& id);

/// Gives the base's cases that have moved, and its comparisons that were reworded, the head's names.
void follow_own_cases(Result& base, const Result& head);

/// Whether a comparison was given other values on the two sides, so that its errors do not compare.
bool has_other_inputs(const OutputError& base, const OutputError& head);

/// Whether those other values look like another draw of the same random inputs, as when the code under test
/// starts to use the global generator. Its errors then compare roughly.
bool is_another_draw(const OutputError& base, const OutputError& head);

/// Whether a function that is the same on both sides fails at another of its statements.
bool fails_elsewhere(const CaseResult& base, const CaseResult& head);

/// The tests with an error that seems to have grown, but is of too few elements to tell.
std::vector<std::string> tests_in_doubt(const Result& base, const Result& head);

}  // namespace opgate::judge
