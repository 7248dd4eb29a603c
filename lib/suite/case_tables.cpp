#include "suite/case_tables.h"

#include <fmt/format.h>

#include <cmath>

#include "model/dtype.h"
#include "suite/node_values.h"
#include "support/limits.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::suite {
namespace {

void check_part_of_id(const Node& node, std::string_view text) {
  constexpr std::size_t longest = 200;
  if (text.size() > longest)
    refuse(node, fmt::format("a name or value in a case id has at most {} bytes. Shorten it.", longest));
  if (text.empty() || text.find_first_of("/,=*? \t\n") != std::string_view::npos || printable(text) != text) {
    refuse(node,
           fmt::format("'{}' cannot be part of a case id, which it would make ambiguous. Use text that is "
                       "not empty and has no blank and none of / , = * ?",
                       text));
  }
}

std::span<const Node> choices_of(const Node& node) {
  const std::span<const Node> items = items_of(node);
  if (items.empty()) refuse(node, fmt::format("'{}' is an empty list, which gives no case.", node.key));
  return items;
}

std::vector<Word> read_names(const Node& node) {
  std::vector<Word> names;
  for (const Node& item : choices_of(node)) {
    names.push_back({text_of(item), item.line});
    check_part_of_id(item, names.back().text);
  }
  return names;
}

std::vector<Word> read_dtypes(const Node& node) {
  std::vector<Word> dtypes;
  for (const Node& item : choices_of(node)) {
    const std::string spelling = text_of(item);
    // Any other word may be an operator's label, which only the catalog can tell.
    dtypes.push_back({canonical_dtype(spelling).value_or(spelling), item.line});
    check_part_of_id(item, dtypes.back().text);
  }
  return dtypes;
}

std::vector<Timing> read_timings(const Node& node) {
  std::vector<Timing> timings;
  for (const Node& item : choices_of(node)) {
    const std::optional<Timing> timing = enum_named<Timing>(text_of(item));
    if (!timing)
      refuse(item, fmt::format(R"('timing' is "cold", "warm" or "graph", not "{}".)", text_of(item)));
    timings.push_back(*timing);
  }
  return timings;
}

Axis read_axis(const Node& node) {
  check_part_of_id(node, node.key);
  if (node.key == "inputs") refuse(node, "'inputs' is a key of the [[case]] itself. Move it there.");
  Axis axis{{node.key, node.line}};
  for (const Node& item : choices_of(node)) {
    if (item.kind == Node::Kind::list) {
      axis.values.emplace_back(transformed(item.children, [&](const Node& element) {
        const auto* whole = std::get_if<std::int64_t>(&element.value);
        if (element.kind != Node::Kind::value || whole == nullptr)
          refuse(element, fmt::format("a list within '{}' holds whole numbers alone.", node.key));
        return *whole;
      }));
      continue;
    }
    const auto* number = std::get_if<double>(&item.value);
    if (item.kind != Node::Kind::value || (number != nullptr && !std::isfinite(*number)))
      refuse(item,
             fmt::format("'{}' takes a finite number, text, true or false, or a list of those.", node.key));
    check_part_of_id(item, format_value(item.value));
    axis.values.push_back(item.value);
  }
  return axis;
}

std::vector<Grid> read_grids(const Node* node) {
  if (node == nullptr) return {Grid{}};
  std::vector<Grid> grids;
  for (const Node& item : choices_of(*node)) {
    if (entries_of(item).size() > limits::nesting)
      refuse(item, fmt::format("'{}' has more than {} parameters.", item.key, limits::nesting));
    Grid& grid = grids.emplace_back();
    for (const Node& entry : item.children) grid.push_back(read_axis(entry));
  }
  return grids;
}

CaseTable read_case(const Node& node) {
  CaseTable table{.line = node.line};
  table.settings =
      read_settings(node, {"op", "impl", "dtype", "shape", "options", "inputs", "timing", "device", "tags"});
  table.ops = read_names(require_key(node, "op"));
  table.impls = read_names(require_key(node, "impl"));
  table.dtypes = read_dtypes(require_key(node, "dtype"));
  table.shapes = read_grids(find_key(node, "shape"));
  table.options = read_grids(find_key(node, "options"));
  table.inputs = {{std::string(default_inputs), node.line}};
  if (const Node* inputs = find_key(node, "inputs")) table.inputs = read_names(*inputs);
  if (const Node* timing = find_key(node, "timing")) table.timings = read_timings(*timing);
  if (const Node* device = find_key(node, "device")) table.device = device_of(*device);
  if (const Node* tags = find_key(node, "tags")) table.tags = texts_of(*tags);
  return table;
}

RuleTable read_rule(const Node& node) {
  RuleTable rule{.settings = read_settings(node, {"cases"})};
  for (const Node& item : choices_of(require_key(node, "cases"))) rule.cases.push_back(words_of(item));
  return rule;
}

/// Counts are doubles, which cannot wrap round.
double count_points(const std::vector<Grid>& grids) {
  double sum = 0;
  for (const Grid& grid : grids) {
    double product = 1;
    for (const Axis& axis : grid) product *= static_cast<double>(axis.values.size());
    sum += product;
  }
  return sum;
}

double count_cases(const CaseTable& table) {
  double count = count_points(table.shapes) * count_points(table.options);
  for (const auto* words : {&table.ops, &table.impls, &table.dtypes, &table.inputs})
    count *= static_cast<double>(words->size());
  return count * static_cast<double>(table.timings.size());
}

std::vector<CaseTable> read_cases(const Node& list) {
  std::vector<CaseTable> tables;
  std::array<double, names_of(DeviceKind{}).size()> totals{};
  for (const Node& node : tables_of(list)) {
    const CaseTable& table = tables.emplace_back(read_case(node));
    for (std::size_t kind = 0; kind < totals.size(); ++kind) {
      if (table.is_for(static_cast<DeviceKind>(kind))) totals[kind] += count_cases(table);
      if (totals[kind] <= limits::suite_cases) continue;
      refuse(node,
             fmt::format("with this table the suite has {} cases, and the limit is {}. Shorten its lists.",
                         totals[kind], limits::suite_cases));
    }
  }
  return tables;
}

}  // namespace

std::vector<const Setting*> CaseTables::settings_for(const CaseTable& table, std::string_view id) const {
  std::vector<const Setting*> found;
  const auto add = [&](const std::vector<Setting>& settings) {
    for (const Setting& setting : settings) found.push_back(&setting);
  };
  add(defaults);
  for (const RuleTable& rule : rules) {
    if (passes_filters(rule.cases, id)) add(rule.settings);
  }
  add(table.settings);
  return found;
}

CaseTables read_case_tables(const Node& root) {
  CaseTables tables;
  if (const Node* defaults = find_key(root, "defaults")) tables.defaults = read_settings(*defaults, {});
  if (const Node* rules = find_key(root, "rule")) tables.rules = transformed(tables_of(*rules), read_rule);
  if (const Node* cases = find_key(root, "case")) tables.cases = read_cases(*cases);
  return tables;
}

}  // namespace opgate::suite
