#include "measure/git_checkout.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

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

void lay_harness_over(const Git& clone, const std::string& commit, const std::string& suite_path) {
  const std::optional<std::string> text = clone.file_at(commit, suite_path);
  if (!text) fail("--harness-from: the commit {} has no {}.", commit.substr(0, 12), suite_path);
  const std::string name = fmt::format("{}:{}", commit.substr(0, 12), suite_path);
  const suite::Suite harness = suite::parse(decode_text(*text, name), name);
  std::vector<std::string> patterns = harness.harness;
  for (const suite::Provider& provider : harness.providers) patterns.push_back(provider.path);
  for (std::string& pattern : patterns)
    pattern = (fs::path(suite_path).parent_path() / pattern).lexically_normal();
  patterns.push_back(suite_path);
  std::string chosen;
  for (const std::string& file : split(clone.output({"ls-tree", "-r", "-z", "--name-only", commit}), '\0')) {
    if (passes_filters(patterns, file)) chosen += file + '\0';
  }
  clone.run({"--literal-pathspecs", "-c", "core.hooksPath=/dev/null", "checkout", "--quiet", commit,
             "--pathspec-from-file=-", "--pathspec-file-nul"},
            chosen);
}

void build_checkout(const suite::Location& location, const CacheEntry& entry, const CommitRequest& request) {
  const std::string command = suite::load(location).build;
  if (command.empty()) return;
  if (request.tell) request.tell(fmt::format("building {} with: {}", request.ref, command));
  Program program{{"sh", "-c", "exec 2>&1\n" + command}, location.folder};
  // A hook that starts opgate passes these on, and they would aim the build's git at the user's own tree.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) program.variables.erase(name);
  program.variables.try_emplace("opgate_ROOT", runtime_folder().parent_path().parent_path());
  for (const auto& [name, value] : request.variables) program.variables[name] = value;
  const ProgramOutput built = run_program(program);
  const std::string log = redact_secrets(built.out);
  write_atomically(entry.with(".log"), log);
  if (built.exit_code == 0) return;
  constexpr std::size_t shown = 4000;
  throw BuildFailure(
      fmt::format("{} does not build: `{}` exited with status {}. The log is {}, and ends:\n{}", request.ref,
                  command, built.exit_code, display_path(entry.with(".log")),
                  trim(log.substr(log.size() - std::min(log.size(), shown)))));
}

}  // namespace

std::optional<Checkout> check_out(const Checkout& project, const CommitRequest& request) {
  const Git git = Git::require(project.location.folder, "measuring a git ref");
  if (project.location.built_in)
    fail("measuring a git ref needs a suite in the repository. Make one with: opgate init");
  const std::string commit = git.commit(request.ref);
  const std::string harness = request.harness_from ? git.commit(*request.harness_from) : "";
  const std::string suite_path = git.relative(project.location.file);
  if (harness.empty() && !git.file_at(commit, suite_path)) return std::nullopt;

  std::string recipe = fmt::format("{}\n{}\n{}", harness, suite_path, git.root().string());
  for (const auto& [name, value] : request.variables) recipe += fmt::format("\n{}={}", name, value);
  make_state_folder(project.location);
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
    if (!harness.empty()) lay_harness_over(clone, harness, suite_path);
    build_checkout(location, entry, request);
    write_atomically(entry.built(), commit + "\n");
  }
  return Checkout{location,    suite::load(location),  entry.tree, request.variables, Source{commit},
                  project.top, project.location.folder};
}

}  // namespace opgate::measure
