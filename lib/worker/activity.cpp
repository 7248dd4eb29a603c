#include "worker/activity.h"

#include <cxxabi.h>

#include <algorithm>
#include <memory>

#include "support/text.h"

namespace opgate::worker {

protocol::Samples busy_times(std::vector<Activity> records, std::size_t count) {
  const auto incomplete = [](const Activity& record) {
    return record.start_ns == 0 || record.end_ns < record.start_ns;
  };
  if (std::any_of(records.begin(), records.end(), incomplete)) return {};
  std::stable_sort(records.begin(), records.end(),
                   [](const auto& a, const auto& b) { return a.start_ns < b.start_ns; });

  protocol::Samples samples;
  std::map<std::string, double> symbol_ns;
  bool inside = false;
  std::uint64_t busy = 0;
  std::uint64_t covered = 0;
  for (const Activity& record : records) {
    if (record.name == flush_kernel) {
      inside = true;
      busy = covered = 0;
    } else if (inside && record.name == mark_kernel) {
      inside = false;
      if (busy == 0) {
        ++samples.idle;
      } else {
        samples.time_ns.push_back(static_cast<double>(busy));
      }
    } else if (inside) {
      busy += std::max(record.end_ns, covered) - std::max(record.start_ns, covered);
      covered = std::max(record.end_ns, covered);
      symbol_ns[record.name] += static_cast<double>(record.end_ns - record.start_ns);
    }
  }
  if (samples.time_ns.size() + static_cast<std::size_t>(samples.idle) != count) return {};
  for (const auto& [symbol, ns] : symbol_ns) samples.kernel_ns[readable_kernel_name(symbol)] += ns;
  return samples;
}

double longest_idle_wait_ns(std::int64_t flush_bytes, double bytes_per_s) {
  constexpr double launch_and_wake_ns = 6e5;
  constexpr double share_of_peak = 0.7;
  return launch_and_wake_ns + 2e9 * static_cast<double>(flush_bytes) / (share_of_peak * bytes_per_s);
}

std::string readable_kernel_name(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return symbol;
  std::string name = replace_all(demangled.get(), "(anonymous namespace)::", "");
  if (name.starts_with("void ")) name.erase(0, 5);
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (std::size_t i = name.size(); i-- > 0;) {
    depth += (name[i] == ')' ? 1 : 0) - (name[i] == '(' ? 1 : 0);
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

}  // namespace opgate::worker
