// What a bisection and a backfill share: how to measure a past commit.
#pragma once

#include "sources/suite_run.h"
#include "support/git.h"

namespace opgate::bisect {

struct Request {
  repo::Checkout project;  ///< the user's own, which is never touched
  Git git;
  std::optional<std::string> harness_from;
  Selection selection;
  sources::Options options;
  std::function<void(const std::string&)> tell;
};

/// The commit, built in a tree of its own. An Error where it has no suite or does not build.
repo::Checkout build_commit(const Request& request, const std::string& commit);

/// "0123abcd Subject"
std::string describe_commit(const Git& git, const std::string& commit);

/// An error's first line, for a list of commits.
std::string first_line(std::string_view message);

}  // namespace opgate::bisect
