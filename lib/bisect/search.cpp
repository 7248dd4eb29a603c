#include "bisect/search.h"

#include "support/enum_names.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::bisect {
namespace {

Git borrowing_clone(const Git& origin, const fs::path& folder) {
  origin.run({"clone", "--quiet", "--shared", "--no-checkout", "--template=", origin.root(), folder});
  return Git::require(folder, "bisect");
}

}  // namespace

Search::Search(const Git& origin, const std::string& good, const std::string& bad, bool first_parent)
    : git_(borrowing_clone(origin, folder_.path())), first_parent_(first_parent), good_{good}, bad_(bad) {
  // A shallow repository lends nothing, and its clone has the local branches alone.
  if (!git_.find_commit(bad)) git_.run({"fetch", "--quiet", "--update-shallow", origin.root(), bad});
  std::vector<std::string> start{"bisect", "start", "--no-checkout"};
  if (first_parent) start.emplace_back("--first-parent");
  start.insert(start.end(), {bad, good, "--"});
  git_.run(start);
}

std::vector<std::string> Search::suspects() const {
  std::vector<std::string> arguments{"rev-list", "--topo-order", "--reverse", bad_};
  if (first_parent_) arguments.emplace_back("--first-parent");
  for (const std::string& good : good_) arguments.push_back("^" + good);
  return split(git_.output(arguments), '\n');
}

std::optional<std::string> Search::next() const {
  std::vector<std::string> untried = suspects();
  std::erase_if(untried,
                [&](const std::string& commit) { return commit == bad_ || contains(skipped_, commit); });
  if (untried.empty()) return std::nullopt;
  // Among skipped commits git may give up early, and leave its choice on one that has been tried.
  const std::string chosen = git_.commit("BISECT_HEAD");
  return contains(untried, chosen) ? chosen : untried[untried.size() / 2];
}

void Search::mark(const std::string& commit, Mark mark) {
  if (mark == Mark::good) good_.push_back(commit);
  if (mark == Mark::bad) bad_ = commit;
  if (mark == Mark::skip) skipped_.push_back(commit);
  constexpr int only_skipped_left = 2;
  const ProgramOutput marked = git_.attempt({"bisect", std::string(name_of(mark)), commit});
  if (marked.exit_code != 0 && marked.exit_code != only_skipped_left)
    fail("git bisect failed: {}", trim(marked.err + marked.out));
}

}  // namespace opgate::bisect
