#include "repo/includes.h"

namespace opgate::repo {

Includes::Includes(const fs::path& top, const TreeFiles& files) {
  for (const std::set<std::string>* paths : {&files.tracked, &files.untracked}) {
    for (const std::string& path : *paths) {
      if (role_of(path) != FileRole::compiled) continue;
      const std::string text = read_bytes(top / path);
      for (std::size_t at = text.find("include"); at != std::string::npos;
           at = text.find("include", at + 1)) {
        const std::size_t open = text.find_first_not_of(" \t", at + std::size("include") - 1);
        if (open == std::string::npos || (text[open] != '"' && text[open] != '<')) continue;
        const std::size_t close = text.find_first_of("\">\n", open + 1);
        users_[fs::path(text.substr(open + 1, close - open - 1)).filename()].insert(path);
      }
    }
  }
}

std::set<std::string> Includes::users_of(std::vector<std::string> paths) const {
  std::set<std::string> users;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const auto found = users_.find(fs::path(paths[i]).filename());
    if (found == users_.end()) continue;
    for (const std::string& user : found->second) {
      if (users.insert(user).second) paths.push_back(user);
    }
  }
  return users;
}

}  // namespace opgate::repo
