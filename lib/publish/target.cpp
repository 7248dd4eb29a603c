#include "publish/target.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/digest.h"
#include "support/files.h"
#include "support/text.h"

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

/// The pass of a part must not stand for the suite's. Filters are too long and odd for a name.
std::string selection_label(Selection selection) {
  for (std::vector<std::string>* words : {&selection.tags, &selection.filters}) std::ranges::sort(*words);
  std::string label;
  if (!selection.tags.empty()) label += "/tag-" + name_part(join(selection.tags, "."));
  if (!selection.filters.empty()) label += "/filter-" + sha256(join(selection.filters, "\n")).substr(0, 6);
  if (selection.shard && selection.shard->count > 1)
    label += fmt::format("/shard-{}-of-{}", selection.shard->index, selection.shard->count);
  return label;
}

/// Nor must the pass of a run that was never held against the change's base.
std::string comparison_label(const Verdict& verdict) {
  if (verdict.mode == Mode::limits) return "/limits";
  if (!verdict.base || verdict.head.paired_with.empty()) return "";
  const Source& base = verdict.base->source;
  const Source& head = verdict.head.source;
  const bool same_code =
      base.commit == head.commit && verdict.base->suite.digest == verdict.head.suite.digest;
  return same_code && (base.experiment || head.experiment) ? "/experiment" : "";
}

}  // namespace

std::string report_name(const Verdict& verdict, const Settings& settings) {
  if (settings.report_name) return name_part(*settings.report_name);
  const std::string suite = name_part(suite_label(verdict.head.suite));
  const std::string device =
      verdict.mode == Mode::audit ? "audit" : name_part(device_slug(verdict.head.environment.device));
  return "opgate/" + (suite.empty() || suite == "opgate" ? "" : suite + "/") + device +
         comparison_label(verdict) + selection_label(verdict.head.selection);
}

}  // namespace opgate::publish
