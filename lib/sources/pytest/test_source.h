// A project's own tests as cases. docs/tests.md gives the method.
#pragma once

#include "sources/target.h"

namespace opgate::sources {

/// Collects the tests, which takes as long as importing them does.
std::vector<Case> list_tests(const Checkout& checkout, const Target& target);

struct TestWork {
  const Checkout& head;
  const Checkout* base = nullptr;
  Target target;
  Selection selection;
  std::vector<std::string> chosen;  ///< with a selection: the head's tests that it takes
  std::vector<std::string> listed;  ///< and all of the head's
};

/// Runs both sides at once, and adds their cases, versions and digests. `base` is null where `work.base` is.
/// Throws Interrupted.
void run_tests(const TestWork& work, Result& head, Result* base);

}  // namespace opgate::sources
