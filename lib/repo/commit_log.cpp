#include "repo/commit_log.h"

#include "suite/counterpart.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::repo {
namespace {

/// Runs `git log` so that the user's settings neither add to the output nor change what is listed.
std::string plain_log(const Git& git, const std::vector<std::string>& arguments) {
  std::vector<std::string> command;
  for (const char* setting :
       {"log.showSignature=false", "log.follow=false", "log.showRoot=true", "diff.relative=false"})
    command.insert(command.end(), {"-c", setting});
  command.insert(command.end(), {"log", "--no-renames", "--encoding=UTF-8"});
  append(command, arguments);
  return git.output(command);
}

}  // namespace

std::vector<std::string> suite_paths(const WorkTree& work_tree) {
  GitObjects& objects = *work_tree.objects();
  std::vector<std::string> paths{work_tree.suite_file()};
  if (const std::string committed = work_tree.suite_file_at("HEAD"); committed != paths.front())
    paths.push_back(committed);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string additions = plain_log(
        objects.git(), {"--diff-filter=A", "--format=%H %P", "HEAD", "--", ":(literal)" + paths[i]});
    for (const std::string& line : split(additions, '\n')) {
      const std::vector<std::string> ids = split(line, ' ');
      if (ids.size() < 2) continue;
      const std::string deleted =
          objects.git().output({"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=D",
                                ids[1], ids[0], "--", "*.toml"});
      const auto former = suite::former_path(objects.git(), ids[1], split(deleted, '\0'), paths[i],
                                             objects.file(ids[0] + ":" + paths[i]).value_or(""));
      if (former && !contains(paths, *former)) paths.push_back(*former);
    }
  }
  return paths;
}

std::vector<Commit> commits_touching(const Git& git, const std::string& range,
                                     const std::vector<std::string>& globs) {
  std::vector<std::string> command{"--full-history",
                                   "--date-order",
                                   "--diff-merges=first-parent",
                                   "-z",
                                   "--name-only",
                                   "--format=%x00%H%x00%P%x00%aN%x00%at%x00%s",
                                   range,
                                   "--"};
  for (const std::string& glob : globs) command.push_back(replace_all(glob, "[", "[[]"));
  // A commit is an empty item and its five fields, and then its files, the first after a newline.
  constexpr std::size_t fields = 5;
  const std::vector<std::string> items = split(plain_log(git, command), '\0');
  std::vector<Commit> commits;
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (items[at].empty() && at + fields < items.size()) {
      const Moment date{std::chrono::seconds(parse_integer(items[at + 4]).value_or(0))};
      commits.push_back({items[at + 1], split(items[at + 2], ' '), items[at + 3], date, items[at + 5]});
      at += fields;
    } else if (!commits.empty() && !items[at].empty()) {
      commits.back().files.push_back(items[at].substr(commits.back().files.empty() ? 1 : 0));
    }
  }
  std::erase_if(commits, [](const Commit& commit) { return commit.files.empty(); });
  return commits;
}

std::vector<std::string> commits_changing(const Git& git, const std::string& commit,
                                          const std::string& file) {
  return split(git.output({"--literal-pathspecs", "rev-list", "--first-parent", commit, "--", file}), '\n');
}

bool is_shallow(const Git& git) {
  return git.output({"rev-parse", "--is-shallow-repository"}) == "true";
}

}  // namespace opgate::repo
