#include "measure/cpu_load.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <sstream>
#include <thread>

#include "support/error.h"
#include "support/text.h"

namespace opgate::measure {
namespace {

struct CpuTicks {
  double all = 0;
  double idle = 0;
};

CpuTicks read_ticks(const cpu_set_t& cores) {
  constexpr int idle_column = 3;
  constexpr int io_wait_column = 4;
  constexpr int columns = 8;
  CpuTicks ticks;
  std::ifstream file("/proc/stat");
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
    std::istringstream words(line);
    std::string name;
    words >> name;
    const std::optional<std::int64_t> core = parse_integer(name.substr(3));
    if (!core || !CPU_ISSET(*core, &cores)) continue;
    double value = 0;
    for (int column = 0; column < columns && words >> value; ++column) {
      ticks.all += value;
      if (column == idle_column || column == io_wait_column) ticks.idle += value;
    }
  }
  return ticks;
}

}  // namespace

bool CpuLoad::starves(int threads) const {
  constexpr double noise = 0.5;  // a tick is a hundredth of a second
  return busy > std::max(cores - threads, 0) + noise;
}

CpuLoad measure_cpu_load() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) fail_errno("cannot tell which cores opgate may use");
  const CpuTicks before = read_ticks(cores);
  std::this_thread::sleep_for(std::chrono::milliseconds(60));
  const CpuTicks after = read_ticks(cores);
  const double all = after.all - before.all;
  const int count = CPU_COUNT(&cores);
  return {count, all > 0 ? count * (1 - (after.idle - before.idle) / all) : 0};
}

}  // namespace opgate::measure
