#include "repo/git_objects.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

#include <span>
#include "support/error.h"
#include "support/text.h"

namespace opgate::repo {

GitObjects::GitObjects(Git git) : git_(std::move(git)) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_errno("cannot talk to git");
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  // Git is given the secret variables too, since a partial clone needs credentials to fetch what it lacks.
  Program program{{"git", "cat-file", "--batch", "--follow-symlinks"}, git_.root(), all_variables()};
  program.variables["GIT_TERMINAL_PROMPT"] = "0";
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) program.variables.erase(name);
  child_ = std::make_unique<Child>(program, std::vector{theirs.get(), theirs.get(), -1});
}

void GitObjects::receive_more() {
  std::array<char, 1 << 16> chunk;
  const ssize_t count = TEMP_FAILURE_RETRY(::read(socket_.get(), chunk.data(), chunk.size()));
  if (count <= 0) fail("git cannot read the repository at {}. Check it with: git fsck", git_.root().string());
  received_.append(chunk.data(), static_cast<std::size_t>(count));
}

/// The next `count` bytes; the newline after them is dropped.
std::string GitObjects::take(std::size_t count) {
  while (received_.size() <= count) receive_more();
  std::string bytes = received_.substr(0, count);
  received_.erase(0, count + 1);
  return bytes;
}

std::optional<GitObjects::Object> GitObjects::request(const std::string& name) {
  if (name.find('\n') != std::string::npos) fail("cannot audit '{}', whose name has a line break.", name);
  if (!write_fully(socket_.get(), name + "\n")) fail_errno("cannot talk to git");
  while (received_.find('\n') == std::string::npos) receive_more();
  const std::vector<std::string> header = split(take(received_.find('\n')), ' ');
  const std::optional<std::int64_t> size = header.empty() ? std::nullopt : parse_integer(header.back());
  if (!size) return std::nullopt;
  if (*size > limits::file_bytes) fail("{} is larger than {} bytes, the limit.", name, limits::file_bytes);
  std::string bytes = take(static_cast<std::size_t>(*size));
  if (header.size() != 3) return std::nullopt;  // a symbolic link that leads out of the repository
  return Object{header[0], header[1], std::move(bytes)};
}

std::optional<std::string> GitObjects::file(const std::string& name) {
  std::optional<Object> object = request(name);
  return object && object->type == "blob" ? std::optional(std::move(object->bytes)) : std::nullopt;
}

std::map<std::string, std::string> GitObjects::folder(const std::string& commit, const std::string& path) {
  std::map<std::string, std::string> files;
  const std::optional<Object> tree = request(commit + ":" + path);
  if (!tree || tree->type != "tree") return files;
  // An entry is "MODE NAME", a zero byte, and the object id in binary.
  const std::size_t id_bytes = tree->id.size() / 2;
  for (std::string_view rest = tree->bytes; !rest.empty();) {
    const std::size_t name = rest.find(' ') + 1;
    const std::size_t end = rest.find('\0');
    if (rest.starts_with("100") || rest.starts_with("120"))
      files.emplace(
          rest.substr(name, end - name),
          fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(rest).subspan(end + 1, id_bytes)), "")));
    rest = rest.substr(end + 1 + id_bytes);
  }
  return files;
}

std::vector<std::string> GitObjects::parents(const std::string& commit) {
  constexpr std::string_view label = "parent ";
  std::vector<std::string> ids;
  const std::optional<Object> object = request(commit);
  for (const std::string& line : split(object ? object->bytes : "", '\n')) {
    if (line.empty()) break;
    if (line.starts_with(label)) ids.push_back(line.substr(label.size()));
  }
  return ids;
}

}  // namespace opgate::repo
