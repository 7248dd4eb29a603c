// One case on both sides of a change, and each way in which its limits can differ.
#pragma once

#include "audit/comparison.h"
#include "audit/snapshot.h"

namespace opgate::audit {

/// A case's figures on one device model. Either side may be null.
struct Figures {
  std::string baseline;  ///< that `before` is from; empty where the base was measured in this run
  const CaseResult* before = nullptr;
  const CaseResult* after = nullptr;
  const RunInfo* run_before = nullptr;
  const RunInfo* run_after = nullptr;
  const Record* stored = nullptr;  ///< the base's baseline of this device model
};

struct CasePair {
  const Case& base;
  const Case& head;
  DeviceKind device;
  /// The most telling first: this run's, and then the largest error.
  std::vector<Figures> figures;
  /// The outputs of the same problem under any implementation, for the operator's own limits.
  const Accuracy* declared = nullptr;
  /// False where the case is known to run on the other kind of device alone.
  bool runs_here = true;
};

Changes tolerance_changes(const CasePair& pair);
/// Thresholds, checks, the expected kernel and tags.
Changes rule_changes(const CasePair& pair);
/// What the operator's code decides: inputs, reference, bounds, floor and probes.
Changes definition_changes(const CasePair& pair);

/// What else happened to the case in the same change, beside a limit that is now looser.
std::string evidence_for(const Finding& loosening, const Figures& figures, const Rules& base_rules);

/// Null where the case has no such output.
const OutputError* same_output(const CaseResult& measured, const OutputError& wanted);

}  // namespace opgate::audit
