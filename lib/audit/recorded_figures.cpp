#include "audit/recorded_figures.h"

#include <algorithm>

#include "judge/environment.h"
#include "support/lists.h"

namespace opgate::audit {
namespace {

const CaseResult* checked_case(const Record* record, std::string_view id) {
  const CaseResult* found = record != nullptr ? record->find(id) : nullptr;
  return found != nullptr && found->status == CaseStatus::ok && found->accuracy ? found : nullptr;
}

double error_after(const Figures& figures) {
  const OutputError* worst = (figures.after != nullptr ? figures.after : figures.before)->accuracy->worst();
  return worst != nullptr && worst->rel_l2.value > 0 ? worst->rel_l2.value : 0;
}

}  // namespace

RecordedFigures::RecordedFigures(const Comparison& comparison) : catalog_(&comparison.catalog) {
  std::map<std::string, Model> models;
  for (const auto& [name, record] : comparison.base.baselines)
    models[name].before = models[name].stored = &record;
  for (const auto& [name, record] : comparison.head.baselines) models[name].after = &record;
  if (comparison.head_run) {
    const std::string name = device_slug(comparison.head_run->result().info.environment.device);
    Model& model = models[name];
    if (model.before != nullptr && model.after != nullptr && !model.before->is(*model.after))
      models_.emplace(name, model);
    if (comparison.base_run) model.before = &*comparison.base_run;
    model.after = &*comparison.head_run;
    model.measured_now = true;
  }
  models_.merge(models);
  for (const auto side : {&Model::before, &Model::after}) {
    for (const auto& [name, model] : models_) {
      if (model.*side == nullptr) continue;
      for (const CaseResult& measured : (model.*side)->result().cases) {
        if (measured.accuracy) by_problem_.emplace(split_case_id(measured.id).problem(), &*measured.accuracy);
        for (const Snapshot* snapshot : {&comparison.base, &comparison.head}) {
          if (snapshot->suite.renamed.empty()) continue;
          const std::string id = suite::current_id(snapshot->suite.renamed, measured.id);
          if (id != measured.id) former_ids_.emplace(id, measured.id);
        }
      }
    }
  }
}

const CaseResult* RecordedFigures::checked_under_any_id(const Record* record, const std::string& id) const {
  const CaseResult* found = checked_case(record, id);
  for (auto [former, end] = former_ids_.equal_range(id); found == nullptr && former != end; ++former)
    found = checked_case(record, former->second);
  return found;
}

std::vector<Figures> RecordedFigures::figures_of(const Case& base, const Case& head,
                                                 DeviceKind device) const {
  std::vector<std::pair<std::tuple<bool, bool, double>, Figures>> ranked;
  for (const auto& [name, model] : models_) {
    Figures figures{.baseline = model.before == model.stored ? name : "",
                    .before = checked_under_any_id(model.before, base.id),
                    .after = checked_under_any_id(model.after, head.id),
                    .stored = model.stored};
    if (figures.before == nullptr && figures.after == nullptr) continue;
    if ((model.before != nullptr ? model.before : model.after)->kind() != device) continue;
    if (figures.before != nullptr) figures.run_before = &model.before->result().info;
    if (figures.after != nullptr) figures.run_after = &model.after->result().info;
    ranked.push_back({{model.measured_now, figures.before != figures.after, error_after(figures)}, figures});
  }
  std::ranges::stable_sort(ranked, [](const auto& a, const auto& b) { return a.first > b.first; });
  return transformed(ranked, [](const auto& entry) { return entry.second; });
}

Figures for_evidence(Figures figures) {
  const Record* stored = figures.stored;
  const CaseResult* on_record =
      figures.before != nullptr ? checked_case(stored, figures.before->id) : nullptr;
  if (on_record != nullptr &&
      !judge::environment_changes(stored->result().info.environment, figures.run_before->environment)
           .empty()) {
    figures.before = on_record;
    figures.run_before = &stored->result().info;
  }
  return figures;
}

const Accuracy* RecordedFigures::declared_for(const Case& c) const {
  const auto found = by_problem_.find(split_case_id(c.id).problem());
  return found == by_problem_.end() ? nullptr : found->second;
}

bool RecordedFigures::is_known_to_run(const Case& c, DeviceKind device) const {
  if (catalog_->find_implementation(c.problem.op, c.impl, device) != nullptr) return true;
  return std::ranges::any_of(models_, [&](const auto& entry) {
    const Record* record = entry.second.before != nullptr ? entry.second.before : entry.second.after;
    return record->kind() == device && checked_under_any_id(record, c.id) != nullptr;
  });
}

}  // namespace opgate::audit
