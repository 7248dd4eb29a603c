#include "publish/stamp.h"

#include <fmt/format.h>

#include "support/text.h"

namespace opgate::publish {

std::string Stamp::line() const {
  return fmt::format("<!-- opgate {} {} {} -->", report, commit, measured);
}

std::optional<Stamp> Stamp::of_comment(std::string_view body) {
  body = trim(body);
  const std::string_view last = body.substr(body.rfind('\n') + 1);
  const std::vector<std::string> words = split(last, ' ');
  if (words.size() != 6) return std::nullopt;
  const Stamp stamp{words[2], words[3], words[4]};
  return stamp.line() == last ? std::optional(stamp) : std::nullopt;
}

bool same_commit(std::string_view a, std::string_view b) {
  return !a.empty() && !b.empty() && (a.starts_with(b) || b.starts_with(a));
}

bool may_replace(const Stamp& ours, const Stamp& posted, const std::optional<std::string>& head) {
  // A late job is measured late too, so the time alone cannot tell that its commit is the older one.
  if (head && !same_commit(ours.commit, posted.commit)) return same_commit(ours.commit, *head);
  return ours.measured >= posted.measured;
}

}  // namespace opgate::publish
