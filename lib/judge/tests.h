// What is particular to judging a project's own tests.
#pragma once

#include "model/result.h"

namespace opgate::judge {

/// Gives the base's tests the ids under which the head has them after a move, and their comparisons the names
/// that they have there after an edit.
void follow_tests(Result& base, const Result& head);

/// Whether both values of a comparison differ grossly between the sides, so that the errors do not compare.
bool has_other_inputs(const OutputError& base, const OutputError& head);

/// The tests in which an error of few elements seems to have grown, and may have done so by chance.
std::vector<std::string> tests_in_doubt(const Result& base, const Result& head);

}  // namespace opgate::judge
