#pragma once

#include <gtest/gtest.h>

#include <exception>
#include <string>

namespace opgate {

/// Whether `action` throws, with `words` in the message.
template <class Action>
testing::AssertionResult fails_with(const std::string& words, Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    if (std::string(error.what()).find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace opgate
