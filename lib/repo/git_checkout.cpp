#include "repo/git_checkout.h"

#include "repo/build_command.h"
#include "repo/harness_overlay.h"
#include "repo/toolchain.h"
#include "repo/tree_cache.h"
#include "repo/whole_tree.h"
#include "suite/counterpart.h"
#include "support/digest.h"

namespace opgate::repo {
namespace {

void build_checkout(const suite::Location& location, const fs::path& log, const CommitRequest& request) {
  const std::string command = suite::load(location).build;
  if (command.empty()) return;
  if (request.tell) request.tell(fmt::format("building {} with: {}", request.ref, command));
  run_build(command, location.folder, build_variables(request.variables), log, request.ref);
}

}  // namespace

std::optional<Checkout> check_out(const Checkout& project, const CommitRequest& request) {
  const Git git = Git::require(project.location.folder, "measuring a git ref");
  if (project.location.built_in)
    fail("measuring a git ref needs a suite in the repository. Make one with: opgate init");
  const std::string commit = git.commit(request.ref);
  const std::string harness = request.harness_from ? git.commit(*request.harness_from) : "";
  const std::string own_path = git.relative(project.location.file);
  std::optional<std::string> found = suite::path_at(git, harness.empty() ? commit : harness, own_path);
  const bool borrows = !found && harness.empty() && !project.suite.own.empty();
  const fs::path lender = borrows && fs::exists(project.location.file) ? project.location.file : "";
  if (borrows) found = own_path;
  if (!found && harness.empty()) return std::nullopt;
  if (!found) fail("--harness-from: the commit {} has no {}.", harness.substr(0, 12), own_path);
  const std::string& suite_path = *found;
  const auto location_in = [&](const fs::path& tree) {
    return suite::Location{tree / suite_path, (tree / suite_path).parent_path(), false,
                           project.location.flags, lender};
  };
  std::optional<HarnessOverlay> overlay;
  if (!harness.empty()) overlay = plan_overlay(git, commit, harness, suite_path);

  std::string recipe = fmt::format("{}\n{}\n{}\n{}", harness, suite_path, git.root().string(),
                                   describe_toolchain(build_variables(request.variables)));
  if (borrows || !project.location.flags.build.empty()) recipe += "\n" + project.suite.build;
  for (const auto& [name, value] : request.variables) recipe += fmt::format("\n{}={}", name, value);
  project.location.make_state_folder();
  const CachedTree cached = cached_tree(
      project.location.state_folder() / "checkouts",
      fmt::format("{}-{}", commit.substr(0, 16), sha256(recipe).substr(0, 8)), [&](const fs::path& tree) {
        write_whole_tree(git, commit, overlay, tree);
        build_checkout(location_in(tree), tree.string() + ".log", request);
      });
  Checkout base{.location = location_in(cached.tree),
                .suite = suite::load(location_in(cached.tree)),
                .top = cached.tree,
                .variables = request.variables,
                .source = {.commit = commit, .experiment = !request.variables.empty()},
                .overlay = overlay,
                .lease = cached.lease};
  base.set_head(project, project.top);
  return base;
}

}  // namespace opgate::repo
