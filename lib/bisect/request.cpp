#include "bisect/request.h"

#include "repo/git_checkout.h"
#include "text/units.h"

namespace opgate::bisect {

repo::Checkout build_commit(const Request& request, const std::string& commit) {
  std::optional<repo::Checkout> checkout =
      repo::check_out(request.project, {commit, request.harness_from, {}, request.tell});
  if (!checkout) {
    fail("{} has no {}. To measure it with a later suite, add: --harness-from HEAD", short_commit(commit),
         request.git.relative(request.project.location.file));
  }
  return std::move(*checkout);
}

std::string describe_commit(const Git& git, const std::string& commit) {
  return short_commit(commit) + " " +
         git.output({"log", "-1", "--no-show-signature", "--format=%s", commit, "--"});
}

std::string first_line(std::string_view message) {
  return std::string(message.substr(0, message.find('\n')));
}

}  // namespace opgate::bisect
