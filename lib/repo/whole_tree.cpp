#include "repo/whole_tree.h"

#include <algorithm>

#include "support/error.h"
#include "support/lfs.h"
#include "support/text.h"

namespace opgate::repo {
namespace {

using GitArguments = std::vector<std::string>;

/// A repository on disk that lends its objects. That of a submodule may have no work tree any more.
struct Lender {
  const Git& git;
  fs::path git_dir;
  fs::path work_tree;

  [[nodiscard]] GitArguments with(const GitArguments& arguments) const {
    GitArguments all{"--git-dir=" + git_dir.string(),
                     "--work-tree=" + (fs::is_directory(work_tree) ? work_tree : git_dir).string()};
    all.insert(all.end(), arguments.begin(), arguments.end());
    return all;
  }
  [[nodiscard]] ProgramOutput attempt(const GitArguments& arguments) const {
    return git.attempt(with(arguments));
  }
  [[nodiscard]] std::string output(const GitArguments& arguments) const {
    return git.output(with(arguments));
  }
  [[nodiscard]] fs::path common_dir() const { return git.root() / output({"rev-parse", "--git-common-dir"}); }
  [[nodiscard]] bool has(const std::string& commit) const {
    return attempt({"cat-file", "-e", commit + "^{commit}"}).exit_code == 0;
  }
};

/// A partial clone fetches objects on demand, but not for another repository that borrows from it.
void fetch_missing_objects(const Lender& lender, const std::string& commit) {
  const auto is_whole = [&] {
    const ProgramOutput listed =
        lender.attempt({"rev-list", "--objects", "--missing=print", "--no-walk", commit});
    return listed.exit_code == 0 && listed.out.find("\n?") == std::string::npos;
  };
  if (is_whole()) return;
  // A diff against the empty tree asks for all the blobs in one request.
  const std::string empty = lender.output({"hash-object", "-t", "tree", "/dev/null"});
  const ProgramOutput fetched = lender.attempt({"diff-tree", "-r", "--shortstat", empty, commit});
  if (is_whole()) return;
  fail(
      "this clone lacks files of the commit {}, and cannot fetch them. Make its remote reachable, or clone "
      "without --filter.\n{}",
      commit.substr(0, 12), trim(fetched.err));
}

/// The user's own filters apply, but for LFS, whose files are filled in afterwards.
GitArguments checkout_command(const Lender& lender, const GitArguments& arguments) {
  GitArguments command{"--literal-pathspecs"};
  for (std::string setting :
       split(lender.attempt({"config", "-z", "--get-regexp", "^filter\\."}).out, '\0')) {
    if (const std::size_t end = setting.find('\n'); end != std::string::npos) setting[end] = '=';
    command.insert(command.end(), {"-c", setting});
  }
  for (const char* setting :
       {"filter.lfs.smudge=", "filter.lfs.process=", "filter.lfs.required=false", "core.hooksPath=/dev/null",
        "core.sparseCheckout=false", "submodule.recurse=false"})
    command.insert(command.end(), {"-c", setting});
  command.insert(command.end(), {"checkout", "--quiet"});
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

Git clone_from(const Lender& lender, const std::string& commit, const fs::path& tree) {
  fetch_missing_objects(lender, commit);
  const fs::path common = lender.common_dir();
  fs::remove_all(tree);
  lender.git.run({"init", "--quiet", "--template=",
                  "--object-format=" + lender.output({"rev-parse", "--show-object-format"}), tree});
  write_atomically(tree / ".git/objects/info/alternates", fs::canonical(common / "objects").string() + "\n");
  if (fs::exists(common / "shallow")) fs::copy_file(common / "shallow", tree / ".git/shallow");
  Git clone = Git::require(tree, "checking out the base");
  clone.run(checkout_command(lender, {"--detach", commit}));
  return clone;
}

void fill_lfs_files(const Lender& lender, const Git& clone) {
  for (const std::string& path : split(clone.output({"ls-files", "-z", ":(attr:filter=lfs)"}), '\0')) {
    const fs::path file = clone.root() / path;
    if (!fs::is_regular_file(fs::symlink_status(file))) continue;
    const std::string bytes = read_bytes(file, static_cast<std::int64_t>(fs::file_size(file)));
    if (!is_lfs_pointer(bytes)) continue;
    const fs::perms mode = fs::status(file).permissions();
    write_atomically(file, lfs_contents(lender.git, bytes, path, lender.with({})));
    fs::permissions(file, mode);
  }
}

struct Submodule {
  std::string path;
  std::string commit;
  std::string name;  ///< empty where .gitmodules does not list it
};

std::vector<Submodule> submodules_of(const Git& clone) {
  constexpr std::string_view gitlink = "160000 ";
  constexpr std::string_view section = "submodule.";
  std::vector<Submodule> found;
  for (const std::string& entry : split(clone.output({"ls-files", "-z", "--stage"}), '\0')) {
    if (entry.starts_with(gitlink))
      found.push_back({entry.substr(entry.find('\t') + 1), split(entry, ' ')[1]});
  }
  if (found.empty()) return found;
  const ProgramOutput paths =
      clone.attempt({"config", "-z", "--file", ".gitmodules", "--get-regexp", R"(^submodule\..*\.path$)"});
  for (const std::string& entry : split(paths.out, '\0')) {
    const std::size_t end = entry.find(".path\n");
    for (Submodule& one : found) {
      if (end != std::string::npos && entry.substr(entry.find('\n') + 1) == one.path)
        one.name = entry.substr(section.size(), end - section.size());
    }
  }
  return found;
}

/// The repository on disk that has the submodule's commit. A shallow one is asked to fetch it.
std::optional<Lender> lender_of(const Lender& parent, const Submodule& submodule) {
  const fs::path work_tree = parent.work_tree / submodule.path;
  std::vector<Lender> on_disk;
  const auto add = [&](const fs::path& place) {
    const ProgramOutput found = parent.git.attempt({"rev-parse", "--resolve-git-dir", place});
    if (found.exit_code == 0) on_disk.push_back({parent.git, trim(found.out), work_tree});
  };
  add(work_tree / ".git");
  if (!submodule.name.empty()) {
    for (const fs::path& folder : {parent.git_dir, parent.common_dir()})
      add(folder / "modules" / submodule.name);
  }
  for (const Lender& lender : on_disk) {
    if (lender.has(submodule.commit)) return lender;
  }
  if (on_disk.empty()) return std::nullopt;
  const ProgramOutput fetched =
      on_disk.front().attempt({"fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
                               "--no-recurse-submodules", "origin", submodule.commit});
  return fetched.exit_code == 0 ? std::optional(on_disk.front()) : std::nullopt;
}

/// False for a submodule that its project has marked as not to be checked out.
bool clone_submodule_from_remote(const Lender& parent, const Git& clone, const Submodule& submodule) {
  // Relative addresses of submodules count from the origin's.
  const ProgramOutput url = parent.attempt({"config", "remote.origin.url"});
  const std::string from = url.exit_code == 0 ? std::string(trim(url.out)) : parent.work_tree.string();
  const ProgramOutput cloned =
      clone.attempt({"--literal-pathspecs", "-c", "remote.origin.url=" + from, "submodule", "update",
                     "--quiet", "--init", "--", submodule.path});
  if (cloned.exit_code != 0) {
    fail(
        "the submodule {} needs its commit {}, which is not on disk and cannot be fetched. Fetch it in the "
        "submodule, or make its remote reachable.\n{}",
        submodule.path, submodule.commit.substr(0, 12), trim(cloned.err));
  }
  return fs::exists(clone.root() / submodule.path / ".git");
}

void complete_tree(const Lender& lender, const Git& clone) {
  // Git can end a checkout with success although it could not write some files.
  const std::vector<std::string> lost = split(clone.output({"ls-files", "-z", "--deleted"}), '\0');
  if (!lost.empty()) fail("git could not check out {}. Check the disk, and: git fsck", lost.front());
  fill_lfs_files(lender, clone);
  for (const Submodule& submodule : submodules_of(clone)) {
    const fs::path tree = clone.root() / submodule.path;
    if (const std::optional<Lender> on_disk = lender_of(lender, submodule)) {
      complete_tree(*on_disk, clone_from(*on_disk, submodule.commit, tree));
    } else if (submodule.name.empty() && !fs::exists(lender.work_tree / submodule.path / ".git")) {
      continue;  // A stray link with no address is an empty folder in every clone, the head's too.
    } else if (clone_submodule_from_remote(lender, clone, submodule)) {
      const Git own = Git::require(tree, "checking out a submodule");
      complete_tree({own, own.output({"rev-parse", "--absolute-git-dir"}), tree}, own);
    }
  }
}

}  // namespace

void write_whole_tree(const Git& origin, const std::string& commit,
                      const std::optional<HarnessOverlay>& overlay, const fs::path& tree) {
  const Lender lender{origin, origin.output({"rev-parse", "--absolute-git-dir"}), origin.root()};
  const Git clone = clone_from(lender, commit, tree);
  if (overlay) {
    fetch_missing_objects(lender, overlay->commit);
    clone.run(checkout_command(lender, {overlay->commit, "--pathspec-from-file=-", "--pathspec-file-nul"}),
              join(overlay->files, std::string_view("\0", 1)));
  }
  complete_tree(lender, clone);
}

}  // namespace opgate::repo
