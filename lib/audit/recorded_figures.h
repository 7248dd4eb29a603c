// Looks up a case's measured figures in both sides' baselines and in this run.
#pragma once

#include "audit/case_pair.h"

namespace opgate::audit {

class RecordedFigures {
 public:
  explicit RecordedFigures(const Comparison& comparison);

  /// The case's figures on each model of this kind of device, in the order of CasePair::figures. Only cases
  /// that ran to their end and were checked count.
  [[nodiscard]] std::vector<Figures> figures_of(const Case& base, const Case& head, DeviceKind device) const;
  /// The recorded outputs of the same problem under any implementation; null where there are none.
  [[nodiscard]] const Accuracy* declared_for(const Case& c) const;
  /// Whether a provider or a record shows that the case runs on this kind of device.
  [[nodiscard]] bool is_known_to_run(const Case& c, DeviceKind device) const;

 private:
  struct Model {
    const Record* before = nullptr;
    const Record* after = nullptr;
    const Record* stored = nullptr;
    bool measured_now = false;
  };
  /// A record keeps a case under its old id until it is refreshed.
  [[nodiscard]] const CaseResult* checked_under_any_id(const Record* record, const std::string& id) const;

  const Catalog* catalog_;
  std::multimap<std::string, std::string> former_ids_;
  /// By the name of the baseline. A device that was measured has a second entry where its file changed too.
  std::multimap<std::string, Model> models_;
  std::map<std::string, const Accuracy*> by_problem_;
};

/// The figures to quote as evidence. Where the environment has changed since the baseline, the base's run
/// shows the new error too, so the stored baseline takes its place as the earlier side.
Figures for_evidence(Figures figures);

}  // namespace opgate::audit
