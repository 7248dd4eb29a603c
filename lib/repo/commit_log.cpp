#include "audit/commit_log.h"

#include <algorithm>

#include "suite/counterpart.h"
#include "support/text.h"

namespace opgate::audit {
namespace {

/// A user's settings must not add to the output, or change what is listed.
std::vector<std::string> plain_log() {
  return {"-c",
          "log.showSignature=false",
          "-c",
          "log.follow=false",
          "-c",
          "log.showRoot=true",
          "-c",
          "diff.relative=false",
          "log",
          "--no-renames",
          "--encoding=UTF-8"};
}

}  // namespace

std::vector<std::string> suite_paths(Checkout& checkout) {
  GitObjects& objects = *checkout.objects();
  std::vector<std::string> paths{checkout.suite_file()};
  if (const std::string committed = checkout.suite_file_at("HEAD"); committed != paths.front())
    paths.push_back(committed);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    std::vector<std::string> command = plain_log();
    command.insert(command.end(),
                   {"--diff-filter=A", "--format=%H %P", "HEAD", "--", ":(literal)" + paths[i]});
    for (const std::string& line : split(objects.git().output(command), '\n')) {
      const std::vector<std::string> ids = split(line, ' ');
      if (ids.size() < 2) continue;
      const std::string deleted =
          objects.git().output({"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=D",
                                ids[1], ids[0], "--", "*.toml"});
      const auto former = suite::former_path(objects.git(), ids[1], zero_parted(deleted), paths[i],
                                             objects.file(ids[0] + ":" + paths[i]).value_or(""));
      if (former && std::find(paths.begin(), paths.end(), *former) == paths.end()) paths.push_back(*former);
    }
  }
  return paths;
}

std::vector<Commit> commits_touching(const Git& git, const std::string& range,
                                     const std::vector<std::string>& globs) {
  std::vector<std::string> command = plain_log();
  command.insert(command.end(), {"--full-history", "--date-order", "--diff-merges=first-parent", "-z",
                                 "--name-only", "--format=%x00%H%x00%P%x00%aN%x00%at%x00%s", range, "--"});
  for (const std::string& glob : globs) command.push_back(replace_all(glob, "[", "[[]"));
  // A commit is an empty item and its five fields, and then its files, the first after a newline.
  constexpr std::size_t fields = 5;
  const std::vector<std::string> items = zero_parted(git.output(command));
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

}  // namespace opgate::audit
