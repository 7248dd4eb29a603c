#include "support/lfs.h"

#include "support/digest.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate {
namespace {

constexpr std::string_view lfs_id_label = "\noid sha256:";
constexpr std::size_t lfs_id_digits = 64;

}  // namespace

bool is_lfs_pointer(std::string_view bytes) {
  constexpr std::size_t longest = 1024;
  if (bytes.size() > longest || !bytes.starts_with("version https://git-lfs.github.com/spec/")) return false;
  const std::size_t label = bytes.find(lfs_id_label);
  return label != std::string_view::npos && label + lfs_id_label.size() + lfs_id_digits <= bytes.size();
}

std::string lfs_contents(const Git& git, const std::string& pointer, const std::string& path,
                         const std::vector<std::string>& options) {
  const auto command = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), options.begin(), options.end());
    return arguments;
  };
  const std::string id = pointer.substr(pointer.find(lfs_id_label) + lfs_id_label.size(), lfs_id_digits);
  const fs::path stored = git.root() / git.output(command({"rev-parse", "--git-common-dir"})) /
                          "lfs/objects" / id.substr(0, 2) / id.substr(2, 2) / id;
  if (fs::is_regular_file(stored) && sha256_of_file(stored) == id)
    return read_bytes(stored, static_cast<std::int64_t>(fs::file_size(stored)));
  ProgramOutput smudged = git.attempt(
      command({"-c", "lfs.fetchinclude=", "-c", "lfs.fetchexclude=", "lfs", "smudge", "--", path}), pointer);
  if (sha256(smudged.out) == id) return std::move(smudged.out);
  fail("{} is kept in Git LFS, and this clone lacks its contents. Get them with: git lfs fetch --all\n{}",
       path, trim(smudged.err));
}

}  // namespace opgate
