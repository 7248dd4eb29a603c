// RapidCheck with a fixed seed, so that a failure is a fault in the code and never bad luck.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace opgate {

/// Inside a property: a whole number, both ends included.
inline int draw(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

template <class Property>
void expect_for_all(Property property, int trials = 300) {
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = trials;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace opgate
