// Commits checked out and built under .opgate/checkouts, and kept for the next run. Each is a repository of
// its own that borrows the user's objects, so neither the user's tree nor their .git is touched.
#pragma once

#include <functional>

#include "repo/checkout.h"
#include "support/error.h"

namespace opgate::repo {

struct CommitRequest {
  std::string ref;
  /// Lays this ref's suite, providers and `harness` files over the commit.
  std::optional<std::string> harness_from;
  Variables variables;
  std::function<void(const std::string&)> tell;  ///< says that a build starts; optional
};

/// `project` is the user's own checkout. Nothing where the commit has no suite.
std::optional<Checkout> check_out(const Checkout& project, const CommitRequest& request);

}  // namespace opgate::repo
