#include "history/archive.h"

#include <algorithm>
#include <set>

#include "history/compression.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::history {
namespace {

constexpr std::string_view single_group = "single";
constexpr std::string_view run_suffix = ".json.zst";
constexpr std::string_view pruned_list = "pruned.txt";
constexpr std::size_t group_digits = 16;
constexpr std::size_t name_digits = 32;
/// Bounds how stale a dictionary gets, and how many runs depend on one file.
constexpr std::size_t most_in_group = 250;
/// Anything smaller compresses to about one block of the disk without a dictionary.
constexpr std::size_t least_bytes_for_group = 32'768;

bool is_digest(std::string_view text, std::size_t digits) {
  return text.size() == digits &&
         std::ranges::all_of(text, [](char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); });
}

std::string group_of(std::string_view file) {
  return std::string(file.substr(0, file.find('/')));
}

}  // namespace

bool is_run_file(std::string_view file) {
  const std::size_t slash = file.find('/');
  if (slash == std::string_view::npos || !file.ends_with(run_suffix)) return false;
  const std::string_view group = file.substr(0, slash);
  file.remove_suffix(run_suffix.size());
  return (group == single_group || is_digest(group, group_digits)) &&
         is_digest(file.substr(slash + 1), name_digits);
}

std::string dictionary_of(std::string_view file) {
  return group_of(file) == single_group ? "" : group_of(file) + "/dictionary.json";
}

Archive::Archive(const fs::path& db) : folder_(fs::absolute(db).concat(".results")) {}

std::vector<std::string> Archive::run_files_in(const std::string& group) const {
  std::vector<std::string> files;
  for (const fs::directory_entry& item : fs::directory_iterator(folder_ / group)) {
    const std::string& path = item.path().native();
    std::string file = group + path.substr(path.rfind('/'));
    if (is_run_file(file)) files.push_back(std::move(file));
  }
  return files;
}

std::vector<std::string> Archive::run_files() const {
  std::vector<std::string> files;
  if (!fs::is_directory(folder_)) return files;
  for (const fs::directory_entry& group : fs::directory_iterator(folder_)) {
    if (group.is_directory()) append(files, run_files_in(group.path().filename()));
  }
  return files;
}

std::string Archive::dictionary_text(const std::string& dictionary) const {
  if (dictionary.empty()) return {};
  std::string text = read_bytes(folder_ / dictionary);
  if (!sha256(text).starts_with(group_of(dictionary)))
    fail("{} is damaged or cut short.", display_path(folder_ / dictionary));
  return text;
}

std::string Archive::text_of(const std::string& file) const {
  if (!is_run_file(file)) return dictionary_text(file);
  return decompress(read_bytes(folder_ / file), dictionary_text(dictionary_of(file)),
                    display_path(folder_ / file));
}

Entry Archive::read(const std::string& file) const {
  return parse_entry(text_of(file), display_path(folder_ / file));
}

bool Archive::is_whole(const std::string& file) const {
  try {
    return !text_of(file).empty();
  } catch (const Error&) {
    return false;
  }
}

std::string Archive::write(const Entry& entry, const std::string& like) const {
  const std::string text = entry_text(entry);
  std::string group(single_group);
  std::string dictionary;
  if (!like.empty() && text.size() >= least_bytes_for_group) {
    group = group_of(like);
    if (group != single_group && is_whole(dictionary_of(like)) &&
        run_files_in(group).size() < most_in_group) {
      dictionary = read_bytes(folder_ / dictionary_of(like));
    } else {
      group = sha256(text).substr(0, group_digits);
      dictionary = text;
      write_atomically(folder_ / dictionary_of(group), dictionary);
    }
  }
  std::string file =
      fmt::format("{}/{}{}", group, sha256(entry.result.info.id).substr(0, name_digits), run_suffix);
  write_atomically(folder_ / file, compress(text, dictionary));
  return file;
}

void Archive::prune(const std::vector<std::string>& files) const {
  std::vector<std::string> gone = pruned();
  append(gone, files);
  write_atomically(folder_ / pruned_list, join(gone, "\n") + "\n");
  std::set<std::string> groups;
  for (const std::string& file : files) {
    if (is_run_file(file) && fs::remove(folder_ / file)) groups.insert(group_of(file));
  }
  for (const std::string& group : groups) {
    if (group != single_group && run_files_in(group).empty()) fs::remove_all(folder_ / group);
  }
}

std::vector<std::string> Archive::pruned() const {
  if (!fs::exists(folder_ / pruned_list)) return {};
  return split(trim(read_text(folder_ / pruned_list)), '\n');
}

}  // namespace opgate::history
