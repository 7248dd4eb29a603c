#include "sources/run_info.h"

#include <algorithm>

#include "judge/own_findings.h"
#include "repo/harness_overlay.h"
#include "support/dates.h"
#include "support/digest.h"
#include "support/installation.h"
#include "support/text.h"

namespace opgate::sources {

void note_peak_flops(const CaseResult& measured, Device& device) {
  const double least_flops = traits_of(device.kind).saturating_flops;
  if (!measured.time_ns || measured.flops < least_flops || !judge::own_findings(measured).empty()) return;
  const CaseIdParts parts = split_case_id(measured.id);
  if (parts.op != "gemm") return;
  double& peak = device.peak_flops_per_s[parts.dtype];
  peak = std::max(peak, to_digits(*measured.flops / measured.time_ns->value * 1e9, 4));
}

std::vector<std::string> fallback_notes(const Unavailable& unavailable, Timer timer, bool has_base) {
  std::vector<std::string> notes;
  if (timer == Timer::events) {
    notes.push_back(fmt::format(
        "CUPTI cannot be used ({}), so CUDA events give the times: they read 2 to 3 µs high, "
        "take in the launch, name no kernels, see no allocations, and are never compared with CUPTI's.",
        unavailable.cupti.value_or("")));
  }
  if (unavailable.processes) {
    notes.push_back(fmt::format(
        "Only one process can use the device ({}), so the code under test checks its own outputs{}.",
        *unavailable.processes,
        has_base ? ", and the sides run one after the other, held to the wider threshold of a stored baseline"
                 : ""));
  } else if (unavailable.sharing) {
    notes.push_back(fmt::format(
        "Buffers cannot be shared between processes ({}), so the code under test checks its own outputs{}.",
        *unavailable.sharing,
        has_base ? ", and the threshold is wider, since the sides' buffers differ" : ""));
  }
  return notes;
}

void note_checkout(const Checkout& checkout, RunInfo& info) {
  if (checkout.overlay && !checkout.overlay->replaced.empty())
    info.notes.push_back(overlay_note(*checkout.overlay, checkout.source.commit));
}

RunInfo begin_info(Worker& worker, const Selection& selection) {
  const Checkout& checkout = worker.checkout();
  RunInfo info{random_id(), format_moment(now()), fmt::format("opgate {}", opgate_version())};
  info.source = checkout.source;
  info.suite = {checkout.suite.name,
                checkout.location.built_in
                    ? ""
                    : checkout.location.file.lexically_relative(checkout.top).generic_string(),
                checkout.suite.digest};
  info.selection = selection;
  info.environment = worker.opened().environment;
  return info;
}

std::optional<double> time_copy(WorkerGroup& group) {
  // On a CPU, calls are timed with a warm cache, so a copy through memory is no yardstick for them.
  const Device& device = group.device();
  if (!is_gpu(device.kind)) return std::nullopt;
  try {
    group.start();
    group.reserve(arena_step(device));
    return to_digits(group.referee_of(0).process().ask(protocol::TimeCopy{}, internal_timeout), 4);
  } catch (const WorkerFailure&) {
    return std::nullopt;  // the cases will meet the same lack of memory, and name it
  }
}

}  // namespace opgate::sources
