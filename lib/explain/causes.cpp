#include "explain/causes.h"

#include <fmt/format.h>

#include <algorithm>

#include "explain/kernel_facts.h"
#include "support/lists.h"
#include "support/text.h"
#include "text/escape.h"
#include "text/units.h"

namespace opgate::explain {
namespace {

using Lines = std::vector<std::string>;
constexpr std::size_t most_lines = 3;

/// Without its template's arguments, where those make it long.
std::string short_name(const std::string& kernel) {
  constexpr std::size_t longest = 60;
  const std::size_t arguments = kernel.find('<');
  return kernel.size() <= longest || arguments > longest ? clip(kernel, 2 * longest)
                                                         : kernel.substr(0, arguments) + "<...>";
}

/// All of one side's launches of a kernel.
struct Use {
  const Launch* longest = nullptr;
  double count = 0;
  double time_ns = 0;
};

struct Sides {
  Use base;
  Use head;
  [[nodiscard]] double extra_ns() const { return head.time_ns - base.time_ns; }
};

/// Each list is longest first. Of a kernel's variants, one that the other side lacks speaks for it.
std::vector<Sides> kernels_of(const std::vector<Launch>& base, const std::vector<Launch>& head) {
  std::map<std::string_view, Sides> by_name;
  const auto add = [&](const std::vector<Launch>& own, const std::vector<Launch>& other, Use Sides::* side) {
    const auto is_shared = [&](const Launch& one) {
      return std::ranges::count(other, one.setup(), &Launch::setup) > 0;
    };
    for (const Launch& launch : own) {
      Use& use = by_name[launch.kernel].*side;
      if (use.longest == nullptr || (is_shared(*use.longest) && !is_shared(launch))) use.longest = &launch;
      use.count += launch.count;
      use.time_ns += launch.time_ns;
    }
  };
  add(base, head, &Sides::base);
  add(head, base, &Sides::head);
  std::vector<Sides> kernels;
  Use gone;
  Use come;
  for (const auto& [name, sides] : by_name) {
    if (sides.base.longest != nullptr && sides.head.longest != nullptr) continue;
    if (sides.base.time_ns >= gone.time_ns && sides.base.longest != nullptr) gone = sides.base;
    if (sides.head.time_ns >= come.time_ns && sides.head.longest != nullptr) come = sides.head;
  }
  // The longest new kernel stands in the place of the longest that has gone.
  const bool is_replaced = gone.longest != nullptr && come.longest != nullptr;
  if (is_replaced) kernels.push_back({gone, come});
  for (const auto& [name, sides] : by_name) {
    if (sides.head.longest != nullptr && (!is_replaced || sides.head.longest != come.longest))
      kernels.push_back(sides);
  }
  std::ranges::stable_sort(kernels, std::greater(), &Sides::extra_ns);
  return kernels;
}

std::string part_of(double part_ns, double extra_ns) {
  const std::string share = part_ns >= 0.9 * extra_ns ? "all" : format_percent(part_ns / extra_ns, 0);
  return fmt::format("{} of the extra {}", share, format_time(extra_ns));
}

double sum_of(const std::vector<Launch>& launches, double Launch::* figure) {
  double sum = 0;
  for (const Launch& launch : launches) sum += launch.*figure;
  return sum;
}

/// The first fact shares the line of the opening.
Lines joined(const std::string& opening, Lines facts) {
  if (facts.empty()) return {opening};
  facts.front().insert(0, opening + " ");
  facts.resize(std::min(facts.size(), most_lines));
  return facts;
}

Lines causes_on_cpu(const CaseResult& base, const CaseResult& head, double before_ns, double after_ns) {
  if (!base.profile || !head.profile) return {};
  constexpr double least_gain = 0.05;  // in share: a profile has about a thousand samples
  constexpr double nearly_all = 0.95;
  double share_gone = 0;
  for (const auto& [function, before] : base.profile->function_shares)
    share_gone += head.profile->function_shares.contains(function) ? 0 : before;
  std::vector<std::tuple<double, std::string, double, double>> grown;
  for (const auto& [function, after] : head.profile->function_shares) {
    const auto known = base.profile->function_shares.find(function);
    const double before = known != base.profile->function_shares.end() ? known->second : 0;
    const double extra_ns = after * after_ns - before * before_ns;
    // A function that has nearly all of the time cannot gain a share.
    const bool has_gained = after > before + least_gain || after >= nearly_all;
    const bool may_be_renamed = known == base.profile->function_shares.end() && share_gone > after / 4;
    if (extra_ns > (after_ns - before_ns) / 4 && has_gained && !may_be_renamed)
      grown.emplace_back(extra_ns, function, before, after);
  }
  double gained_ns = 0;
  for (const auto& one : grown) gained_ns += std::get<0>(one);
  // Far more than the slowdown is time that has only moved between functions.
  if (base.profile->function_shares.empty() || gained_ns > 1.5 * (after_ns - before_ns)) grown.clear();
  std::ranges::sort(grown, std::greater());
  Lines lines;
  for (const auto& [extra_ns, function, before, after] : grown) {
    if (after <= before + least_gain) {
      lines.push_back(fmt::format("Nearly all of the time is spent in {} or what it calls, on both sides.",
                                  short_name(function)));
      continue;
    }
    lines.push_back(fmt::format("{} took {}: its share went from {} to {}.", short_name(function),
                                part_of(extra_ns, after_ns - before_ns), format_percent(before, 0),
                                format_percent(after, 0)));
  }
  lines.resize(std::min(lines.size(), most_lines - 1));
  const Counters& was = base.profile->counters;
  const Counters& now = head.profile->counters;
  if (was.contains("instructions") && now.contains("instructions"))
    lines.push_back(fmt::format("A call executes {} instructions, and did {}.",
                                prose::figure(now.at("instructions")),
                                prose::figure(was.at("instructions"))));
  return lines;
}

Lines causes_on_host(const CaseResult& base, const CaseResult& head, double extra_ns) {
  const std::string opening =
      fmt::format("The extra {} is the host's, between the call and its return.", format_time(extra_ns));
  const double before = sum_of(base.launches, &Launch::count);
  const double after = sum_of(head.launches, &Launch::count);
  if (after > before)
    return {fmt::format("{} It makes {:g} launches, and made {:g}.", opening, after, before)};
  if (launches_are_identical(base.launches, head.launches) == true)
    return {opening + " Its kernels and their launches are identical."};
  return {opening};
}

/// Where the extra time is in no kernel: they ran at once before, or a graph has longer gaps.
std::string between_kernels(const CaseResult& base, const CaseResult& head, double before_ns,
                            double after_ns) {
  if (base.is_test()) return {};  // its time is of some kernels alone
  const double overlap_before = sum_of(base.launches, &Launch::time_ns) - before_ns;
  const double overlap_after = sum_of(head.launches, &Launch::time_ns) - after_ns;
  const double extra_ns = after_ns - before_ns;
  if (overlap_before - overlap_after < extra_ns / 2 || sum_of(head.launches, &Launch::count) < 2) return {};
  if (overlap_before < std::max(0.05 * before_ns, extra_ns / 2))
    return head.timer == Timer::events
               ? fmt::format("Most of the extra {} lies in the gaps between its kernels.",
                             format_time(extra_ns))
               : "";
  const bool waits = std::ranges::any_of(base.launches, [](const Launch& one) {
    return one.instructions && one.instructions->dependent_launch > 0;
  });
  return fmt::format("Its kernels overlap less: they ran at once for {}, and now for {}.{}",
                     format_time(overlap_before),
                     overlap_after > 0.02 * after_ns ? format_time(overlap_after) : "none of the time",
                     waits ? " The base overlaps them by a dependent launch." : "");
}

Lines causes_in_kernel(const CaseResult& base, const CaseResult& head, const Sides& kernel, double extra_ns) {
  const Launch& now = *kernel.head.longest;
  const std::string name = short_name(now.kernel);
  const std::string part = part_of(kernel.extra_ns(), extra_ns);
  if (kernel.base.longest == nullptr) return {fmt::format("{} is new, and took {}.", name, part)};
  const Launch& was = *kernel.base.longest;
  const double ratio = kernel.head.time_ns / kernel.base.time_ns;
  const double more_often = kernel.head.count / kernel.base.count;
  if (more_often > 1 + (ratio - 1) / 2 && more_often > 1)
    return {fmt::format("{} is launched more often, {:g} -> {:g} times, and took {}.", name,
                        kernel.base.count, kernel.head.count, part)};
  // Counters are of the whole call, so they speak of a kernel only where it made most of the difference.
  const bool has_counters = base.profile && head.profile && kernel.extra_ns() > 0.7 * extra_ns;
  Lines facts = facts_about_speed({was, now, has_counters ? base.profile->counters : Counters(),
                                   has_counters ? head.profile->counters : Counters()},
                                  ratio);
  if (const std::string config = config_difference(base.config, head.config);
      !config.empty() && was.setup() != now.setup())
    facts.insert(facts.begin(), fmt::format("It has another configuration: {}.", config));
  if (facts.empty() && was.kernel == now.kernel && !was.code.empty() && !now.code.empty())
    facts.emplace_back(
        was.code != now.code
            ? "Its machine code changed, but its resources and instruction mix show no clear cause."
            : "Its machine code is the same, and its launch is not.");
  if (was.kernel == now.kernel) return joined(fmt::format("{} took {}.", name, part), facts);
  const std::string old_name = short_name(was.kernel);
  return joined(fmt::format("{} runs in place of {}, and took {}.", name,
                            old_name == name ? "another instance of it" : old_name, part),
                facts);
}

}  // namespace

std::optional<bool> launches_are_identical(const std::vector<Launch>& base, const std::vector<Launch>& head) {
  if (base.empty() || head.empty()) return std::nullopt;
  std::map<LaunchSetup, double> surplus;
  for (const Launch& launch : head) surplus[launch.setup()] += launch.count;
  for (const Launch& launch : base) surplus[launch.setup()] -= launch.count;
  if (std::ranges::any_of(
          surplus, [](const auto& entry) { return entry.first.code.empty() && !entry.first.grid.empty(); }))
    return std::nullopt;
  return std::ranges::all_of(surplus, [](const auto& entry) { return entry.second == 0; });
}

std::vector<std::string> causes_of_slowdown(const CaseResult& base, const CaseResult& head,
                                            const Finding& finding) {
  const double before_ns = finding.before.value_or(0);
  const double after_ns = finding.after.value_or(0);
  const double extra_ns = after_ns - before_ns;
  if (!(extra_ns > 0)) return {};
  if (finding.metric == Metric::call_ns) return causes_on_host(base, head, extra_ns);
  if (base.launches.empty() || head.launches.empty()) return causes_on_cpu(base, head, before_ns, after_ns);
  if (std::string line = between_kernels(base, head, before_ns, after_ns); !line.empty())
    return {std::move(line)};
  const std::vector<Sides> kernels = kernels_of(base.launches, head.launches);
  constexpr double least_part = 0.15;
  if (kernels.front().extra_ns() < least_part * extra_ns) {
    if (launches_are_identical(base.launches, head.launches) != true) return {};
    return {"Its machine code and launches are identical, and no one kernel took the extra time."};
  }
  Lines lines = causes_in_kernel(base, head, kernels.front(), extra_ns);
  if (kernels.size() > 1 && kernels[1].extra_ns() > 2 * least_part * extra_ns) {
    lines.resize(std::min(lines.size(), most_lines - 1));
    lines.push_back(causes_in_kernel(base, head, kernels[1], extra_ns).front());
  }
  return lines;
}

std::vector<std::string> causes_of_error(const CaseResult& base, const CaseResult& head) {
  if (base.launches.empty() || head.launches.empty()) return {};
  if (launches_are_identical(base.launches, head.launches) == true)
    return {"Its machine code and launches are identical, so its arguments or data differ."};
  Lines lines;
  std::vector<std::string> changed;
  for (const Sides& kernel : kernels_of(base.launches, head.launches)) {
    const Launch* was = kernel.base.longest;
    const Launch& now = *kernel.head.longest;
    if (was == nullptr || was->code == now.code || was->code.empty() || now.code.empty()) continue;
    if (was->kernel == now.kernel) changed.push_back(short_name(now.kernel));
    if (!was->instructions || !now.instructions) continue;
    for (const std::string& fact : facts_about_error(*was->instructions, *now.instructions))
      lines.push_back(
          fmt::format("{} {}", was->kernel == now.kernel ? short_name(now.kernel) : "The new kernel", fact));
  }
  changed.resize(std::min(changed.size(), most_lines));
  if (lines.empty() && !changed.empty())
    lines.push_back(fmt::format("The machine code of {} changed.", join(changed, ", ")));
  lines.resize(std::min(lines.size(), most_lines));
  return lines;
}

std::vector<std::string> changes_between(const std::vector<Launch>& base, const std::vector<Launch>& head) {
  Lines lines;
  if (base.empty()) return lines;
  for (const Sides& kernel : kernels_of(base, head)) {
    const Launch* was = kernel.base.longest;
    const Launch& now = *kernel.head.longest;
    const std::string name = short_name(now.kernel);
    if (was == nullptr) {
      lines.push_back(name + " is new.");
    } else if (was->setup() != now.setup()) {
      Lines facts = facts_about_speed({*was, now}, 1);
      if (was->instructions && now.instructions) {
        for (const std::string& fact : facts_about_error(*was->instructions, *now.instructions))
          facts.insert(facts.begin(), "It " + fact);
      }
      if (!was->code.empty() && !now.code.empty() && was->kernel == now.kernel)
        facts.emplace_back(was->code != now.code ? "Its machine code changed." : "Its launch changed.");
      if (!facts.empty()) lines.push_back(fmt::format("{}: {}", name, facts.front()));
    } else if (kernel.base.count != kernel.head.count) {
      lines.push_back(
          fmt::format("{} is launched {:g} -> {:g} times.", name, kernel.base.count, kernel.head.count));
    }
  }
  lines.resize(std::min(lines.size(), most_lines));
  return lines;
}

}  // namespace opgate::explain
