// Files and folders of any commit, read through one git process: a log reads thousands of them.
#pragma once

#include <map>
#include <memory>

#include "support/descriptor.h"
#include "support/git.h"

namespace opgate::repo {

class GitObjects {
 public:
  explicit GitObjects(Git git);

  [[nodiscard]] const Git& git() const { return git_; }

  /// The bytes of a file, named by its object id or as COMMIT:PATH.
  std::optional<std::string> file(const std::string& name);
  /// The names of a folder's files, with their object ids.
  std::map<std::string, std::string> folder(const std::string& commit, const std::string& path);
  /// As the commit records them, also where a shallow clone hides them.
  std::vector<std::string> parents(const std::string& commit);

 private:
  struct Object {
    std::string id;
    std::string type;
    std::string bytes;
  };
  std::optional<Object> request(const std::string& name);
  void receive_more();
  std::string take(std::size_t count);

  Git git_;
  Descriptor socket_;
  std::unique_ptr<Child> child_;
  std::string received_;
};

}  // namespace opgate::repo
