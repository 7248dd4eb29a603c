#include "suite/problems.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/dtype.h"
#include "suite/suite.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::suite {
namespace {

using Point = std::vector<Parameter>;

const ParameterInfo* find_parameter(const OperatorInfo& info, std::string_view name) {
  for (const ParameterInfo& parameter : info.parameters) {
    if (parameter.name == name) return &parameter;
  }
  return nullptr;
}

/// 1e6 serves as an integer, and 2 as a number.
std::optional<Value> as_type(const Value& value, ValueType type) {
  constexpr double largest_exact = 0x1p53;
  if (value.index() == static_cast<std::size_t>(type)) return value;
  if (const auto* integer = std::get_if<std::int64_t>(&value);
      integer != nullptr && type == ValueType::number)
    return static_cast<double>(*integer);
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr || type != ValueType::integer) return std::nullopt;
  if (std::trunc(*number) != *number || std::abs(*number) > largest_exact) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

std::optional<std::string> axis_mismatch(const Axis& axis, const OperatorInfo& info, bool in_shape) {
  constexpr std::string_view wanted[] = {"true or false", "a whole number", "a number", "text in quotes",
                                         "a list within a list, such as [[0, 5, 9]]"};
  const std::string& name = axis.name.text;
  const ParameterInfo* parameter = find_parameter(info, name);
  if (parameter == nullptr) {
    if (info.any_options && !in_shape) return std::nullopt;
    const std::vector<std::string> names = transformed(info.parameters, &ParameterInfo::name);
    return fmt::format("{} has no parameter '{}'.{}", info.name, name, suggestion(name, names));
  }
  if (parameter->default_value.has_value() == in_shape)
    return fmt::format("'{}' of {} belongs in '{}'.", name, info.name, in_shape ? "options" : "shape");
  for (const Value& value : axis.values) {
    const std::optional<Value> typed = as_type(value, parameter->type);
    if (!typed) {
      return fmt::format("'{}' takes {}, not '{}'.", name, wanted[static_cast<std::size_t>(parameter->type)],
                         format_value(value));
    }
    // Only the built-in operators are known to have nothing but sizes and an axis in their shapes.
    const auto* size = std::get_if<std::int64_t>(&*typed);
    const bool is_size = in_shape && info.provider == built_in_provider && name != "axis";
    const std::int64_t least = name == "tokens" ? 0 : 1;
    if (is_size && size != nullptr && *size < least)
      return fmt::format("'{}' is a size, from {} up, not {}.", name, least, *size);
  }
  return std::nullopt;
}

std::optional<Mismatch> grid_mismatch(const Grid& grid, const OperatorInfo& info, bool in_shape, int line) {
  for (const Axis& axis : grid) {
    if (auto problem = axis_mismatch(axis, info, in_shape)) return Mismatch{axis.name.line, *problem};
  }
  for (const ParameterInfo& parameter : info.parameters) {
    const auto is_it = [&](const Axis& axis) { return axis.name.text == parameter.name; };
    if (!in_shape || parameter.default_value || std::ranges::any_of(grid, is_it)) continue;
    return Mismatch{grid.empty() ? line : grid.front().name.line,
                    fmt::format("the shape of {} needs '{}'.", info.name, parameter.name)};
  }
  return std::nullopt;
}

std::optional<Mismatch> word_mismatch(const std::vector<Word>& words, const std::vector<std::string>& known,
                                      std::string_view op, std::string_view what) {
  for (const Word& word : words) {
    if (known.empty() || word.text == default_inputs) continue;
    if (contains(known, word.text)) continue;
    return Mismatch{word.line, fmt::format("{} has no {} '{}', but {}.{}", op, what, word.text,
                                           join(known, ", "), suggestion(word.text, known))};
  }
  return std::nullopt;
}

/// The last axis varies fastest. Options at their default are left out.
std::vector<Point> points_of(Grid grid, const OperatorInfo& info) {
  const auto rank = [&](const Axis& axis) {
    const ParameterInfo* parameter = find_parameter(info, axis.name.text);
    return parameter != nullptr ? parameter - info.parameters.data() : std::ssize(info.parameters);
  };
  std::ranges::stable_sort(grid, [&](const Axis& a, const Axis& b) { return rank(a) < rank(b); });
  std::vector<Point> points(1);
  for (const Axis& axis : grid) {
    const ParameterInfo* parameter = find_parameter(info, axis.name.text);
    std::vector<Point> longer;
    for (const Point& point : points) {
      for (const Value& written : axis.values) {
        const Value value =
            parameter != nullptr ? as_type(written, parameter->type).value_or(written) : written;
        longer.push_back(point);
        if (parameter == nullptr || parameter->default_value != value)
          longer.back().push_back({axis.name.text, value});
      }
    }
    points = std::move(longer);
  }
  return points;
}

std::vector<Point> points_of(const std::vector<Grid>& grids, const OperatorInfo& info) {
  std::vector<Point> points;
  for (const Grid& grid : grids) append(points, points_of(grid, info));
  return points;
}

}  // namespace

std::optional<Mismatch> find_mismatch(const CaseTable& table, const OperatorInfo& info) {
  std::vector<std::string> dtypes = info.dtypes.empty() && info.labels.empty() ? dtype_names() : info.dtypes;
  append(dtypes, info.labels);
  for (const Word& dtype : table.dtypes) {
    if (!contains(dtypes, dtype.text) && !canonical_dtype(dtype.text))
      return Mismatch{dtype.line,
                      fmt::format("unknown dtype '{}'.{}", dtype.text, suggestion(dtype.text, dtypes))};
  }
  for (const Grid& grid : table.shapes) {
    if (auto mismatch = grid_mismatch(grid, info, true, table.line)) return mismatch;
  }
  for (const Grid& grid : table.options) {
    if (auto mismatch = grid_mismatch(grid, info, false, table.line)) return mismatch;
  }
  if (auto mismatch = word_mismatch(table.dtypes, dtypes, info.name, "dtype")) return mismatch;
  return word_mismatch(table.inputs, info.inputs, info.name, "inputs");
}

std::vector<Problem> problems_of(const CaseTable& table, const OperatorInfo& info, const std::string& dtype) {
  std::vector<Point> all_options = points_of(table.options, info);
  for (Point& options : all_options) std::ranges::sort(options, {}, &Parameter::name);
  std::vector<Problem> problems;
  for (const Point& shape : points_of(table.shapes, info)) {
    for (const Point& options : all_options) {
      for (const Word& inputs : table.inputs) {
        for (const Timing timing : table.timings)
          problems.push_back({info.name, dtype, shape, options, inputs.text, timing});
      }
    }
  }
  return problems;
}

}  // namespace opgate::suite
