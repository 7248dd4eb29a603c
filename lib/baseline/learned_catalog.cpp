#include "baseline/learned_catalog.h"

#include <algorithm>
#include <set>

#include "support/lists.h"
#include "support/text.h"

namespace opgate::baseline {
namespace {

/// What the recorded ids of the operators that are to be learned look like.
struct RecordedIds {
  std::set<std::string> ids;
  std::set<std::pair<std::string, std::string>> options;  ///< the operator, and "name=value"
};

void learn_from_id(const std::string& id, const Catalog& known, Catalog& catalog, RecordedIds& recorded) {
  const CaseIdParts parts = split_case_id(id);
  if (known.find_operator(parts.op) != nullptr) return;
  recorded.ids.insert(id);
  const std::size_t slash = std::min(parts.rest.find('/'), parts.rest.size());
  for (std::string& option : split(replace_all(parts.rest.substr(slash), "/", ","), ','))
    recorded.options.emplace(parts.op, std::move(option));
  if (catalog.find_operator(parts.op) != nullptr) return;
  OperatorInfo& info = catalog.operators.emplace_back(OperatorInfo{.name = parts.op});
  for (const std::string& size : split(parts.rest.substr(0, slash), ','))
    info.parameters.push_back({size.substr(0, size.find('='))});
}

std::vector<Case> cases_on_any_device(const Snapshot& snapshot, const Catalog& catalog) {
  std::vector<Case> cases;
  for (const DeviceKind device : device_kinds)
    append(cases, suite::expand_leniently(snapshot.suite, catalog, device));
  return cases;
}

/// An option's value is its default where no recorded id has it, and a case that names it is on record
/// without it. That case must not be in the suite in its own right.
void learn_defaults(const std::vector<Case>& cases, const std::set<std::string>& listed,
                    const RecordedIds& recorded, Catalog& catalog) {
  for (const Case& c : cases) {
    Problem shorter = c.problem;
    const auto is_unseen = [&](const Parameter& option) {
      return !recorded.options.contains({shorter.op, option.name + "=" + format_value(option.value)});
    };
    if (std::erase_if(shorter.options, is_unseen) == 0) continue;
    const std::string id = case_id(shorter, c.impl);
    if (!recorded.ids.contains(id) || listed.contains(id)) continue;
    auto& parameters = std::ranges::find_if(catalog.operators, [&](const auto& info) {
                         return info.name == shorter.op;
                       })->parameters;
    for (const Parameter& option : c.problem.options) {
      const auto is_it = [&](const ParameterInfo& parameter) { return parameter.name == option.name; };
      if (is_unseen(option) && std::ranges::none_of(parameters, is_it))
        parameters.push_back({option.name, static_cast<ValueType>(option.value.index()), option.value});
    }
  }
}

}  // namespace

Catalog learn_catalog(const Catalog& known, const std::vector<const Snapshot*>& snapshots) {
  Catalog catalog{.operators = known.operators, .complete = false};
  RecordedIds recorded;
  for (const Snapshot* snapshot : snapshots) {
    for (const auto& [name, baseline] : snapshot->baselines) {
      for (const CaseResult& measured : baseline.result().cases)
        learn_from_id(measured.id, known, catalog, recorded);
    }
  }
  std::vector<std::vector<Case>> cases;
  std::set<std::string> listed;
  for (const Snapshot* snapshot : snapshots) {
    for (const Case& c : cases.emplace_back(cases_on_any_device(*snapshot, catalog))) {
      listed.insert(c.id);
      if (catalog.find_operator(c.problem.op) != nullptr) continue;
      OperatorInfo& info = catalog.operators.emplace_back(OperatorInfo{.name = c.problem.op});
      for (const Parameter& size : c.problem.shape) info.parameters.push_back({size.name});
    }
  }
  // The first snapshot alone teaches defaults: otherwise a change could pass off its new value as the
  // default.
  if (!cases.empty()) learn_defaults(cases.front(), listed, recorded, catalog);
  return catalog;
}

std::vector<Case> cases_of(const Snapshot& snapshot, const Catalog& catalog, DeviceKind device) {
  return suite::expand_leniently(snapshot.suite, learn_catalog(catalog, {&snapshot}), device);
}

}  // namespace opgate::baseline
