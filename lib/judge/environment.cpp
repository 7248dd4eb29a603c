#include "judge/environment.h"

#include "support/error.h"

namespace opgate::judge {
namespace {

std::string device_name(const Device& device) {
  return device.model.empty() ? fmt::format("a {} device", name_of(device.kind)) : device.model;
}

}  // namespace

void require_same_device(const RunInfo& base, const RunInfo& head) {
  const Device& before = base.environment.device;
  const Device& after = head.environment.device;
  const bool both_named = !before.model.empty() && !after.model.empty();
  if (before.kind == after.kind && (!both_named || device_slug(before) == device_slug(after))) return;
  fail(
      "The base was measured on {} and the head on {}, and figures from two device models do not compare. "
      "Record a baseline on this one with `opgate baseline update`, "
      "or measure both sides with --base REF --paired.",
      device_name(before), device_name(after));
}

std::vector<std::string> environment_changes(const Environment& before, const Environment& after) {
  std::vector<std::string> changes;
  // A library that only one run loaded says which cases ran, and nothing about the machine.
  for (const auto& [name, version] : after.versions) {
    const auto old = before.versions.find(name);
    if (old != before.versions.end() && old->second != version) {
      changes.push_back(fmt::format("{} {} to {}", name, old->second, version));
    }
  }
  for (const auto& [name, value] : before.variables) {
    if (!after.variables.contains(name)) changes.push_back(fmt::format("{}={} to unset", name, value));
  }
  for (const auto& [name, value] : after.variables) {
    const auto old = before.variables.find(name);
    if (old == before.variables.end()) {
      changes.push_back(fmt::format("{} unset to {}", name, value));
    } else if (old->second != value) {
      changes.push_back(fmt::format("{}={} to {}", name, old->second, value));
    }
  }
  return changes;
}

bool is_shared(const Finding& of_base, const Finding& of_head) {
  if (of_base.kind != of_head.kind || of_base.case_id != of_head.case_id) return false;
  if (of_base.metric != of_head.metric) return false;
  constexpr double noise = 2;  // as much as the drift check lets an error move
  return !of_base.after || !of_head.after || !(*of_head.after > noise * *of_base.after);
}

}  // namespace opgate::judge
