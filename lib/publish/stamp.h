// The last line of opgate's comment, which a forge does not show. It says which report the comment is, and of
// which commit and moment. Comments outlive releases, so its spelling never changes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace opgate::publish {

struct Stamp {
  std::string report;  ///< a digest of its name
  std::string commit;
  std::string measured;  ///< see format_moment: these sort as text

  [[nodiscard]] std::string line() const;
  /// Nothing unless the comment's whole last line is a stamp, which a quotation's is not.
  static std::optional<Stamp> of_comment(std::string_view body);
};

/// Whether the ids are equal, or one is an abbreviation of the other.
bool same_commit(std::string_view a, std::string_view b);

/// Whether the verdict `ours` may take the place of `posted`. `head` is the pull request's head now, where it
/// is known and ours should be it.
bool may_replace(const Stamp& ours, const Stamp& posted, const std::optional<std::string>& head);

}  // namespace opgate::publish
