// One run of pytest, with opgate's plugin, in one checkout.
#pragma once

#include "sources/target.h"

namespace opgate::sources {

/// Which tests run. The base may have tests that the head lacks, and those are neither chosen nor others.
struct TestChoice {
  std::vector<std::string> chosen;
  std::vector<std::string> others;
  bool take_unlisted = true;  ///< where they pass `filters`
  std::vector<std::string> filters;
  int seeds = 1;
  bool list_only = false;
};

struct PytestRun {
  std::vector<std::string> listed;  ///< every test that pytest's arguments select
  std::vector<CaseResult> cases;
  std::vector<std::string> out_of_memory;
  std::map<std::string, std::string> versions;
  std::string digest;   ///< of the modules that were imported from the checkout
  std::string failure;  ///< why pytest could not run the tests at all
};

/// An Error where no verdict can be given. Throws Interrupted.
PytestRun run_pytest(const Checkout& checkout, Side side, const suite::TestTable& table, const Target& target,
                     const TestChoice& choice);

}  // namespace opgate::sources
