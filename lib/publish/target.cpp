#include "publish/target.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/digest.h"
#include "support/files.h"

namespace opgate::publish {
namespace {

/// A verdict may be a stranger's, so only harmless characters are kept.
/// A digest tells apart what they cannot.
std::string name_part(const std::string& text) {
  constexpr std::size_t longest = 60;
  constexpr std::string_view harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
  std::string part = text.substr(0, longest);
  std::replace_if(
      part.begin(), part.end(), [&](char c) { return harmless.find(c) == std::string_view::npos; }, '-');
  return part == text ? part : part + "-" + sha256(text).substr(0, 6);
}

/// Nothing for an unnamed opgate.toml at the top of the repository.
std::string suite_label(const SuiteInfo& suite) {
  if (!suite.name.empty()) return suite.name;
  const fs::path path(suite.path);
  return (path.filename() == "opgate.toml" ? path.parent_path() : path.parent_path() / path.stem()).string();
}

}  // namespace

std::string report_name(const Verdict& verdict, const Settings& settings) {
  if (settings.report_name) return name_part(*settings.report_name);
  const std::string suite = name_part(suite_label(verdict.head.suite));
  const std::string device =
      verdict.mode == Mode::audit ? "audit" : name_part(device_slug(verdict.head.environment.device));
  std::string name = "opgate/" + (suite.empty() || suite == "opgate" ? "" : suite + "/") + device;
  // One shard's pass must not stand for the suite's.
  if (const auto& shard = verdict.head.selection.shard; shard && shard->count > 1) {
    name += fmt::format("/shard-{}-of-{}", shard->index, shard->count);
  }
  return name;
}

}  // namespace opgate::publish
