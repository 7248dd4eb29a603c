#include "measure/examine.h"

#include "measure/watch.h"
#include "support/installation.h"

namespace opgate::measure {

Examination examine(Target target) {
  const fs::path here = fs::current_path();
  const Checkout checkout{{runtime_folder() / suite::file_name, here, true}, {}, here};
  Refusals refusals = Refusals::from_environment();
  Crew crew({&checkout}, target, refusals);
  crew.start();
  crew.reserve(2 << 20);
  const protocol::Conditions conditions = crew.referee_of(0).process().ask(protocol::Survey{}, housekeeping);
  RunInfo info;
  info.environment = crew.side(0).opened().environment;
  info.environment.clocks_mhz = conditions.clocks_mhz;
  crew.side(0).describe(info);
  return {
      info.environment,     refusals.cupti, refusals.sharing, refusals.processes, strangers(crew, conditions),
      conditions.throttling};
}

}  // namespace opgate::measure
