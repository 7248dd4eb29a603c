#include "measure/git_checkout.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "measure/toolchain.h"
#include "suite/counterpart.h"
#include "support/descriptor.h"
#include "support/digest.h"
#include "support/encoding.h"
#include "support/git.h"
#include "support/installation.h"
#include "support/text.h"

namespace opgate::measure {
namespace {

constexpr std::size_t checkouts_kept = 8;

/// One checkout in the cache. Its `.built` file is written last, and its `.lock` is touched on every use.
struct CacheEntry {
  fs::path tree;
  [[nodiscard]] fs::path with(std::string_view ending) const { return tree.string().append(ending); }
  [[nodiscard]] fs::path built() const { return with(".built"); }
};

Descriptor lock_entry(const CacheEntry& entry) {
  Descriptor lock(open(entry.with(".lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666));
  if (!lock || TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)) != 0)
    fail_errno("cannot lock " + display_path(entry.tree));
  return lock;
}

/// The least recently used go first, but none that another run may still be measuring.
void prune_checkouts(const fs::path& cache) {
  constexpr std::chrono::minutes longest_run(30);
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(cache)) {
    if (file.path().extension() == ".lock") entries.emplace_back(file.last_write_time(), file.path());
  }
  std::sort(entries.rbegin(), entries.rend());
  for (std::size_t i = checkouts_kept; i < entries.size(); ++i) {
    if (fs::file_time_type::clock::now() - entries[i].first < longest_run) continue;
    const CacheEntry entry{fs::path(entries[i].second).replace_extension()};
    for (const char* ending : {".built", "", ".log", ".lock"}) fs::remove_all(entry.with(ending));
  }
}

Git clone_at(const Git& origin, const fs::path& tree, const std::string& commit) {
  const fs::path common = fs::absolute(origin.root() / origin.output({"rev-parse", "--git-common-dir"}));
  fs::remove_all(tree);
  origin.run({"init", "--quiet", "--template=",
              "--object-format=" + origin.output({"rev-parse", "--show-object-format"}), tree});
  write_atomically(tree / ".git/objects/info/alternates", fs::canonical(common / "objects").string() + "\n");
  if (fs::exists(common / "shallow")) fs::copy_file(common / "shallow", tree / ".git/shallow");
  Git clone = Git::require(tree, "checking out the base");
  clone.run({"-c", "core.hooksPath=/dev/null", "-c", "lfs.storage=" + (common / "lfs").string(), "checkout",
             "--quiet", "--detach", commit});
  if (fs::exists(tree / ".gitmodules")) {
    // Relative addresses of submodules count from the origin's. It may hold a token, so it is not stored.
    const ProgramOutput url = origin.attempt({"config", "remote.origin.url"});
    const std::string from = url.exit_code == 0 ? std::string(trim(url.out)) : origin.root().string();
    clone.run({"-c", "remote.origin.url=" + from, "submodule", "update", "--quiet", "--init", "--recursive"});
  }
  return clone;
}

/// The suite, providers and `harness` files of a commit, as git names them.
std::vector<std::string> harness_files(const Git& git, const std::string& commit,
                                       const std::string& suite_path) {
  const std::string name = fmt::format("{}:{}", commit.substr(0, 12), suite_path);
  const suite::Suite harness = suite::parse(decode_text(git.file_at(commit, suite_path).value(), name), name);
  std::vector<std::string> patterns = harness.harness;
  for (const suite::Provider& provider : harness.providers) patterns.push_back(provider.path);
  for (std::string& pattern : patterns)
    pattern = (fs::path(suite_path).parent_path() / pattern).lexically_normal();
  patterns.push_back(suite_path);
  std::vector<std::string> files = split(git.output({"ls-tree", "-r", "-z", "--name-only", commit}), '\0');
  std::erase_if(files, [&](const std::string& file) { return !passes_filters(patterns, file); });
  return files;
}

void lay_harness_over(const Git& clone, const std::string& commit, const std::vector<std::string>& files) {
  clone.run({"--literal-pathspecs", "-c", "core.hooksPath=/dev/null", "checkout", "--quiet", commit,
             "--pathspec-from-file=-", "--pathspec-file-nul"},
            join(files, std::string_view("\0", 1)));
}

/// A kernel that is written in a provider's own file goes with it.
std::vector<std::string> note_replaced(const Git& git, const std::string& commit, const std::string& harness,
                                       const std::vector<std::string>& files, const std::string& suite_path) {
  std::vector<std::string> replaced =
      split(git.output({"diff-tree", "-r", "-z", "--name-only", "--diff-filter=M", commit, harness}), '\0');
  std::erase_if(replaced, [&](const std::string& file) {
    return file == suite_path || std::ranges::find(files, file) == files.end();
  });
  if (replaced.empty()) return {};
  constexpr std::size_t most_named = 5;
  if (replaced.size() > most_named) {
    replaced.resize(most_named);
    replaced.emplace_back("...");
  }
  return {fmt::format("--harness-from replaced {} of {}, so a change there is not measured.",
                      join(replaced, ", "), commit.substr(0, 12))};
}

Variables build_variables(const CommitRequest& request) {
  Variables variables = variables_without_secrets();
  // A hook that starts opgate passes these on, and they would aim the build's git at the user's own tree.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) variables.erase(name);
  variables.try_emplace("opgate_ROOT", runtime_folder().parent_path().parent_path());
  for (const auto& [name, value] : request.variables) variables[name] = value;
  return variables;
}

void build_checkout(const suite::Location& location, const CacheEntry& entry, const CommitRequest& request) {
  const std::string command = suite::load(location).build;
  if (command.empty()) return;
  if (request.tell) request.tell(fmt::format("building {} with: {}", request.ref, command));
  const ProgramOutput built =
      run_program({{"sh", "-c", "exec 2>&1\n" + command}, location.folder, build_variables(request)});
  const std::string log = redact_secrets(built.out);
  write_atomically(entry.with(".log"), log);
  if (built.exit_code == 0) return;
  constexpr std::size_t shown = 4000;
  fail("{} does not build: `{}` exited with status {}. The log is {}.\nIt ends:\n{}", request.ref, command,
       built.exit_code, display_path(entry.with(".log")),
       trim(log.substr(log.size() - std::min(log.size(), shown))));
}

}  // namespace

std::optional<Checkout> check_out(const Checkout& project, const CommitRequest& request) {
  const Git git = Git::require(project.location.folder, "measuring a git ref");
  if (project.location.built_in)
    fail("measuring a git ref needs a suite in the repository. Make one with: opgate init");
  const std::string commit = git.commit(request.ref);
  const std::string harness = request.harness_from ? git.commit(*request.harness_from) : "";
  const std::string own_path = git.relative(project.location.file);
  const std::optional<std::string> found = suite::path_at(git, harness.empty() ? commit : harness, own_path);
  if (!found && harness.empty()) return std::nullopt;
  if (!found) fail("--harness-from: the commit {} has no {}.", harness.substr(0, 12), own_path);
  const std::string& suite_path = *found;
  const auto laid_over =
      harness.empty() ? std::vector<std::string>() : harness_files(git, harness, suite_path);

  std::string recipe = fmt::format("{}\n{}\n{}\n{}", harness, suite_path, git.root().string(),
                                   describe_toolchain(build_variables(request)));
  for (const auto& [name, value] : request.variables) recipe += fmt::format("\n{}={}", name, value);
  project.location.make_state_folder();
  const fs::path cache = project.location.state_folder() / "checkouts";
  fs::create_directories(cache);
  const CacheEntry entry{cache / fmt::format("{}-{}", commit.substr(0, 16), sha256(recipe).substr(0, 8))};
  const Descriptor lock = lock_entry(entry);
  fs::last_write_time(entry.with(".lock"), fs::file_time_type::clock::now());
  const suite::Location location{entry.tree / suite_path, (entry.tree / suite_path).parent_path()};
  if (!fs::exists(entry.built()) || !fs::exists(location.file)) {
    prune_checkouts(cache);
    fs::remove(entry.built());
    const Git clone = clone_at(git, entry.tree, commit);
    if (!harness.empty()) lay_harness_over(clone, harness, laid_over);
    build_checkout(location, entry, request);
    write_atomically(entry.built(), commit + "\n");
  }
  return Checkout{location,
                  suite::load(location),
                  entry.tree,
                  request.variables,
                  {.commit = commit, .experiment = !request.variables.empty()},
                  project.top,
                  project.location.folder,
                  harness.empty() ? std::vector<std::string>()
                                  : note_replaced(git, commit, harness, laid_over, suite_path)};
}

}  // namespace opgate::measure
