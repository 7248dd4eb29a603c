// Kernels' names as a reader needs them. CUPTI's run to hundreds of characters, and two may differ in a few.
#pragma once

#include "model/verdict.h"

namespace opgate::report {

/// What ran on one side alone. The names are shortened, but keep the place where they differ.
struct KernelChange {
  std::vector<std::string> was;
  std::vector<std::string> now;
  std::string kept;  ///< the main kernel, where both sides ran it or there is no base

  [[nodiscard]] bool changed() const { return !was.empty() || !now.empty(); }
  bool operator==(const KernelChange&) const = default;
};

KernelChange kernel_change(const CaseVerdict& judged);

}  // namespace opgate::report
