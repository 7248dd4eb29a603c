#include "publish/publish.h"

#include <algorithm>

#include "support/environment.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::publish {
namespace {

struct TargetKind {
  std::string_view name;
  std::unique_ptr<PostTarget> (*make)(const Settings&);
  bool is_forge = false;
};
constexpr std::array<TargetKind, 6> target_kinds = {{
    {"github", github_target, true},
    {"gitlab", gitlab_target, true},
    {"gitea", gitea_target, true},
    {"slack", slack_target},
    {"webhook", webhook_target},
    {"actions", actions_target},
}};

std::vector<const TargetKind*> kinds_named(const std::vector<std::string>& names) {
  std::vector<std::string> words = split(lowercase(join(names, ",")), ',');
  if (words.empty()) fail("name a target to post to: {}.", join(target_names(), ", "));
  if (variable("GITHUB_ACTIONS") == "true" || variable("GITHUB_STEP_SUMMARY")) words.emplace_back("actions");
  std::vector<const TargetKind*> kinds;
  for (const std::string& word : words) {
    const auto* kind = std::find_if(target_kinds.begin(), target_kinds.end(),
                                    [&](const TargetKind& known) { return known.name == trim(word); });
    if (kind == target_kinds.end()) {
      fail("cannot post to '{}': the targets are {}.{}", word, join(target_names(), ", "),
           suggestion(word, target_names()));
    }
    if (std::find(kinds.begin(), kinds.end(), kind) == kinds.end()) kinds.push_back(kind);
  }
  return kinds;
}

}  // namespace

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  names.reserve(target_kinds.size());
  for (const TargetKind& kind : target_kinds) names.emplace_back(kind.name);
  return names;
}

Publisher::Publisher(const std::vector<std::string>& names, const Settings& settings) {
  const std::vector<const TargetKind*> kinds = kinds_named(names);
  if (settings.api_url &&
      std::count_if(kinds.begin(), kinds.end(), [](const TargetKind* k) { return k->is_forge; }) > 1) {
    fail(
        "--api-url would send one forge's token to another. Give each its own variable: GITHUB_API_URL, "
        "CI_API_V4_URL, GITEA_API_URL.");
  }
  if (settings.report_name && trim(*settings.report_name).empty())
    fail("--report-name is empty. Give a name, or leave the flag out.");
  // Both fail on a bad flag, which is better known now than after the measurements.
  certificate_file(settings);
  run_url(settings);
  for (const TargetKind* kind : kinds) targets_.emplace_back(kind->name, kind->make(settings));
}

std::string Publisher::preview(const Verdict& verdict) const {
  std::string text;
  for (const auto& [name, target] : targets_)
    text += fmt::format("==== {} (dry run)\n{}\n", name, target->preview(verdict));
  return text;
}

std::vector<std::string> Publisher::send(const Verdict& verdict, const Log& log) const {
  std::vector<std::string> failed;
  for (const auto& entry : targets_) {
    try {
      entry.second->send(verdict,
                         [&](std::string_view line) { log(fmt::format("{}: {}", entry.first, line)); });
    } catch (const Error& error) {
      log(fmt::format("error: {}: {}", entry.first, error.what()));
      failed.push_back(entry.first);
    }
  }
  return failed;
}

}  // namespace opgate::publish
