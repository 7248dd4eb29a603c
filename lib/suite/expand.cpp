// From a suite's tables to its cases.
#include <algorithm>
#include <unordered_map>

#include "suite/problems.h"
#include "suite/suite.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::suite {
namespace {

bool offers(const Catalog& catalog, std::string_view op, std::string_view impl) {
  return std::ranges::any_of(catalog.implementations, [&](const ImplementationInfo& info) {
    return info.op == op && info.name == impl;
  });
}

Mismatch unknown_operator(const Word& op, const Catalog& catalog) {
  const std::vector<std::string> names = transformed(catalog.operators, &OperatorInfo::name);
  return {op.line,
          fmt::format("no provider offers the operator '{}'.{}", op.text, suggestion(op.text, names))};
}

Mismatch unknown_implementation(const std::string& op, const Word& impl, const Catalog& catalog) {
  std::vector<std::string> names{std::string(tuned_implementation)};
  for (const ImplementationInfo& info : catalog.implementations) {
    if (info.op == op) names.push_back(info.name);
  }
  return {impl.line, fmt::format("no provider offers the implementation '{}' of {}.{}", impl.text, op,
                                 suggestion(impl.text, names))};
}

OperatorInfo with_options_of(const Word& impl, OperatorInfo info, const Catalog& catalog) {
  for (const ImplementationInfo& one : catalog.implementations) {
    if (one.op == info.name && one.name == impl.text) append(info.parameters, one.options);
  }
  return info;
}

std::optional<Mismatch> catalog_mismatch(const CaseTable& table, const Catalog& catalog) {
  for (const Word& op : table.ops) {
    const OperatorInfo* info = catalog.find_operator(op.text);
    if (info == nullptr) return unknown_operator(op, catalog);
    for (const Word& impl : table.impls) {
      if (auto mismatch = find_mismatch(table, with_options_of(impl, *info, catalog))) return mismatch;
      if (catalog.complete && impl.text != tuned_implementation && !offers(catalog, op.text, impl.text))
        return unknown_implementation(op.text, impl, catalog);
    }
  }
  return std::nullopt;
}

/// Why the providers cannot run the case on this kind of device; empty where they can, or it is not known.
std::string obstacle(const Case& c, const Catalog& catalog, DeviceKind device) {
  if (c.problem.timing == Timing::graph && !is_gpu(device)) return "CUDA graphs need a GPU";
  const ImplementationInfo* info = catalog.find_implementation(c.problem.op, c.impl, device);
  if (info == nullptr) {
    if (!catalog.complete || !offers(catalog, c.problem.op, c.impl)) return {};
    return fmt::format("{} of {} does not run on the {} device", c.impl, c.problem.op, name_of(device));
  }
  const auto& dtypes = info->dtypes;
  if (dtypes.empty() || contains(dtypes, c.problem.dtype)) return {};
  return fmt::format("{} of {} does not take {}", c.impl, c.problem.op, c.problem.dtype);
}

Case make_case(const CaseTables& tables, const CaseTable& table, Problem problem, const std::string& impl) {
  Case c{.id = case_id(problem, impl), .impl = impl, .tags = table.tags, .line = table.line};
  c.problem = std::move(problem);
  for (const Setting* setting : tables.settings_for(table, c.id)) setting->apply(c, setting->value);
  return c;
}

void add_cases(const CaseTables& tables, const CaseTable& table, const OperatorInfo& op,
               const Catalog& catalog, std::vector<Case>& cases) {
  for (const Word& impl : table.impls) {
    const OperatorInfo info = with_options_of(impl, op, catalog);
    for (const Word& dtype : table.dtypes) {
      for (Problem& problem : problems_of(table, info, dtype.text))
        cases.push_back(make_case(tables, table, std::move(problem), impl.text));
    }
  }
}

void refuse_duplicates(const Suite& suite, const std::vector<Case>& cases) {
  std::unordered_map<std::string_view, int> lines;
  for (const Case& c : cases) {
    const auto [first, is_new] = lines.emplace(c.id, c.line);
    if (is_new) continue;
    fail("{}:{}: two cases have the id {}; the first is from line {}. Take one out.", suite.display_name,
         c.line, c.id, first->second);
  }
}

}  // namespace

std::vector<Case> expand_leniently(const Suite& suite, const Catalog& catalog, DeviceKind device) {
  std::vector<Case> cases;
  if (!suite.tables) return cases;
  for (const CaseTable& table : suite.tables->cases) {
    if (!table.is_for(device)) continue;
    for (const Word& op : table.ops) {
      const OperatorInfo unknown{.name = op.text};
      const OperatorInfo* info = catalog.find_operator(op.text);
      add_cases(*suite.tables, table, info != nullptr ? *info : unknown, catalog, cases);
    }
  }
  refuse_duplicates(suite, cases);
  for (Case& c : cases) {
    if (c.skip.empty()) c.skip = obstacle(c, catalog, device);
  }
  return cases;
}

std::vector<Case> expand(const Suite& suite, const Catalog& catalog, DeviceKind device) {
  if (!suite.tables) return {};
  for (const CaseTable& table : suite.tables->cases) {
    if (!table.is_for(device)) continue;
    if (const std::optional<Mismatch> mismatch = catalog_mismatch(table, catalog))
      fail("{}:{}: {}", suite.display_name, mismatch->line, mismatch->problem);
  }
  return expand_leniently(suite, catalog, device);
}

Case own_case(const Suite& suite, const std::string& id, const OwnTable& table) {
  Case c{.id = id, .tags = table.tags, .line = table.line};
  if (!suite.tables) return c;
  const CaseTable no_settings;
  for (const Setting* setting : suite.tables->settings_for(no_settings, id))
    setting->apply(c, setting->value);
  return c;
}

int line_of(const Suite& suite, const Case& c, std::string_view key) {
  const std::vector<CaseTable>& tables = suite.tables->cases;
  const auto table = std::partition_point(tables.begin(), tables.end(),
                                          [&](const CaseTable& earlier) { return earlier.line < c.line; });
  int line = c.line;
  if (table == tables.end()) return line;
  for (const Setting* setting : suite.tables->settings_for(*table, c.id)) {
    if (setting->key == key) line = setting->line;
  }
  return line;
}

}  // namespace opgate::suite
