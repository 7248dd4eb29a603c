#include "model/case.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/digest.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate {
namespace {

std::string format_parameters(const std::vector<Parameter>& parameters) {
  return join(
      transformed(parameters, [](const Parameter& p) { return p.name + "=" + format_value(p.value); }), ",");
}

std::string format_held(const auto& held) {
  return fmt::format("{}", held);
}

std::string format_held(const std::vector<std::int64_t>& list) {
  constexpr std::size_t most_shown = 16;
  const std::string whole = fmt::format("{}", fmt::join(list, ":"));
  if (list.size() <= most_shown) return list.empty() ? "none" : whole;
  return fmt::format("{}:{}:{}..{}-{:.8}", list[0], list[1], list[2], list.size(), sha256(whole));
}

}  // namespace

std::string format_value(const Value& value) {
  return std::visit([](const auto& held) { return format_held(held); }, value);
}

std::string case_id(const Problem& problem, std::string_view impl) {
  std::vector<Parameter> options = problem.options;
  if (problem.inputs != default_inputs) options.push_back({"inputs", problem.inputs});
  std::sort(options.begin(), options.end(),
            [](const Parameter& a, const Parameter& b) { return a.name < b.name; });
  std::string id =
      fmt::format("{}/{}/{}/{}", problem.op, impl, problem.dtype, format_parameters(problem.shape));
  if (!options.empty()) id += "/" + format_parameters(options);
  if (problem.timing != Timing::cold) id += fmt::format("/timing={}", name_of(problem.timing));
  return id;
}

Origin origin_of(std::string_view id) {
  const Origin named = enum_named<Origin>(id.substr(0, id.find('/'))).value_or(Origin::provider);
  return named == Origin::test || id.find("::") != std::string_view::npos ? named : Origin::provider;
}

std::string_view program_of(std::string_view id) {
  const Origin origin = origin_of(id);
  return origin == Origin::script || origin == Origin::command ? id.substr(0, id.find("::") + 2) : "";
}

CaseIdParts split_case_id(std::string_view id) {
  CaseIdParts parts;
  if (const std::size_t end = id.find("::");
      end != std::string_view::npos && origin_of(id) != Origin::provider)
    return {.op = std::string(id.substr(0, end)), .rest = std::string(id.substr(end + 2))};
  for (std::string* part : {&parts.op, &parts.impl, &parts.dtype}) {
    const std::size_t slash = id.find('/');
    *part = id.substr(0, slash);
    id.remove_prefix(slash == std::string_view::npos ? id.size() : slash + 1);
  }
  parts.rest = id;
  return parts;
}

}  // namespace opgate
