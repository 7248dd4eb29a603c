// What a checkout's build reads, and whether that has changed since the build's products were made.
//
// After a build that opgate ran, a record in .opgate says so exactly, also where the build rightly left its
// products untouched. After any other build, the files' times and git's reflog tell.
#pragma once

#include "repo/checkout.h"
#include "repo/includes.h"
#include "support/json.h"

namespace opgate::repo {

class BuildInputs {
 public:
  explicit BuildInputs(const Checkout& checkout);
  [[nodiscard]] const TreeFiles& files() const { return files_; }

  /// A change, in words, that may matter to any of the products. It is reason enough to run the build.
  [[nodiscard]] std::optional<std::string> possible_change(const std::set<fs::path>& products) const;
  /// A change, in words, to a file that only a build can bring into effect. It is reason enough to refuse.
  [[nodiscard]] std::optional<std::string> certain_change(const std::set<fs::path>& products) const;

  /// Makes a build see the changes, also where it does not know which source includes which header.
  void touch_what_changes_reach(const std::set<fs::path>& products) const;

  /// Until record_success follows, the build counts as failed or cut off, whatever it has written.
  static void record_start(const Checkout& checkout);
  void record_success(const std::set<fs::path>& products) const;

 private:
  enum class Certainty { possible, certain };
  [[nodiscard]] const Includes& includes() const;
  [[nodiscard]] bool reaches(const std::string& path, Certainty least) const;
  [[nodiscard]] std::set<std::string> moved_since(const fs::path& product) const;
  [[nodiscard]] Json read_record() const;
  [[nodiscard]] bool is_recorded(const Json& record, const std::set<fs::path>& products) const;
  [[nodiscard]] std::optional<std::string> change_since(const Json& record, Certainty least) const;
  [[nodiscard]] std::vector<std::string> newer_than(const fs::path& product, Certainty least) const;
  [[nodiscard]] std::string commit_when_built(const fs::path& product) const;
  [[nodiscard]] std::vector<std::string> deleted_since(const fs::path& product) const;
  [[nodiscard]] bool command_changed_since(const fs::path& product) const;

  const Checkout& checkout_;
  TreeFiles files_;
  std::map<std::string, Certainty> inputs_;   ///< by path from the top
  mutable std::optional<Includes> includes_;  ///< read only where a file has changed
};

}  // namespace opgate::repo
