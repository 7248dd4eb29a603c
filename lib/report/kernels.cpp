#include "report/kernels.h"

#include <algorithm>
#include <set>

#include "report/figures.h"
#include "text/escape.h"
#include "text/units.h"

namespace opgate::report {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t longest_kernel = 140;

Names names_only_in(const Names& names, const Names& others) {
  std::set<std::string_view> seen(others.begin(), others.end());
  Names rest;
  for (const std::string& name : names) {
    if (seen.insert(name).second) rest.push_back(plain(short_kernel(name)));
  }
  return rest;
}

/// Where clipping the end would cut off all that tells `name` from `other`, the middle goes instead.
std::string clip_to_difference(std::string_view name, std::string_view other) {
  constexpr std::size_t opening = 50;
  constexpr std::size_t context = 20;
  const auto differs = std::mismatch(name.begin(), name.end(), other.begin(), other.end());
  const auto common = static_cast<std::size_t>(differs.first - name.begin());
  if (name.size() <= longest_kernel || common + context < longest_kernel) return clip(name, longest_kernel);
  return clip(name, opening) + clip(name.substr(common - context), longest_kernel - opening);
}

Names shown_against(const Names& names, const Names& others) {
  constexpr std::size_t most = 3;
  Names shown;
  for (std::size_t i = 0; i < std::min(most, names.size()); ++i) {
    shown.push_back(clip_to_difference(names[i], i < others.size() ? others[i] : ""));
  }
  if (names.size() > most) shown.push_back("and " + format_count(names.size() - most, "more kernel"));
  return shown;
}

}  // namespace

KernelChange kernel_change(const CaseVerdict& judged) {
  if (!judged.head) return {};
  const CaseResult& head = *judged.head;
  const CaseResult& base = judged.base ? *judged.base : head;
  Names was;
  Names now;
  const auto compare = [&](const Names& before, const Names& after) {
    was = names_only_in(before, after);
    now = names_only_in(after, before);
  };
  if (!base.kernels.empty() && !head.kernels.empty()) compare(base.kernels, head.kernels);
  if (was.empty() && now.empty() && !base.reported_kernel.empty() && !head.reported_kernel.empty()) {
    compare({base.reported_kernel}, {head.reported_kernel});
  }
  KernelChange change{.was = shown_against(was, now), .now = shown_against(now, was)};
  if (was.empty() || now.empty()) {
    change.kept = clip(short_kernel((now.empty() ? head : base).main_kernel()), longest_kernel);
  }
  return change;
}

}  // namespace opgate::report
