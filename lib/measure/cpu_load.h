// Whether other programs leave a threaded kernel enough cores.
#pragma once

namespace opgate::measure {

struct CpuLoad {
  int cores = 1;    ///< that this process may run on
  double busy = 0;  ///< how many of them were in use, on average

  /// Whether a call with this many threads would have to share a core with what is running.
  [[nodiscard]] bool starves(int threads) const;
};

/// Watches the cores for some hundredths of a second. The workers must be suspended.
CpuLoad measure_cpu_load();

}  // namespace opgate::measure
