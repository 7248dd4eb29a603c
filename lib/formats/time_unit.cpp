#include "formats/time_unit.h"

#include <initializer_list>

#include "stats/robust.h"
#include "support/error.h"
#include "support/text.h"

namespace opgate::formats {
namespace {

using Factors = std::initializer_list<std::pair<std::string_view, double>>;

/// Takes a plural too.
std::optional<double> factor_of(std::string_view word, Factors factors) {
  for (const auto& [name, factor] : factors) {
    if (word == name || (name.size() > 1 && word.starts_with(name) && word.substr(name.size()) == "s"))
      return factor;
  }
  return std::nullopt;
}

std::optional<double> nanoseconds_in(std::string_view word) {
  return factor_of(word, {{"ps", 1e-3},
                          {"ns", 1},
                          {"nsec", 1},
                          {"nanosecond", 1},
                          {"us", 1e3},
                          {"\u00b5s", 1e3},
                          {"\u03bcs", 1e3},
                          {"usec", 1e3},
                          {"microsecond", 1e3},
                          {"ms", 1e6},
                          {"msec", 1e6},
                          {"millisecond", 1e6},
                          {"s", 1e9},
                          {"sec", 1e9},
                          {"second", 1e9}});
}

std::optional<double> calls_in(std::string_view word) {
  return factor_of(word, {{"op", 1},
                          {"operation", 1},
                          {"it", 1},
                          {"iter", 1},
                          {"iteration", 1},
                          {"call", 1},
                          {"run", 1},
                          {"item", 1},
                          {"req", 1},
                          {"request", 1},
                          {"sample", 1},
                          {"token", 1},
                          {"1", 1}});
}

/// Bytes and FLOP count in giga, which gives times of a size that people can read.
std::optional<double> work_in(std::string_view word) {
  return factor_of(word, {{"b", 1e-9},
                          {"byte", 1e-9},
                          {"kb", 1e-6},
                          {"mb", 1e-3},
                          {"gb", 1},
                          {"tb", 1e3},
                          {"kib", 0x1p10 / 1e9},
                          {"mib", 0x1p20 / 1e9},
                          {"gib", 0x1p30 / 1e9},
                          {"flop", 1e-9},
                          {"mflop", 1e-3},
                          {"gflop", 1},
                          {"tflop", 1e3}});
}

}  // namespace

double TimeUnit::to_ns(double figure) const {
  if (figure == 0 || (nanoseconds == 1 && !is_rate)) return figure;
  return stats::tidy(is_rate ? nanoseconds / figure : nanoseconds * figure);
}

std::optional<TimeUnit> time_unit(std::string_view name) {
  constexpr double bits_in_byte = 8;
  name = trim(name);
  const bool of_bits = name.size() > 2 && name.substr(1).starts_with("b/") &&
                       std::string_view("KMGT").find(name.front()) != std::string_view::npos;
  std::string lower = replace_all(lowercase(name), " per ", "/");
  if (lower == "hz" || lower == "ops") lower = "op/s";
  if (lower.ends_with("flops")) lower += "/s";
  const std::vector<std::string> parts = split(lower, '/');
  if (parts.empty() || parts.size() > 2) return std::nullopt;
  const std::string_view first = trim(parts.front());
  const std::string_view last = trim(parts.back());
  if (const std::optional<double> time = nanoseconds_in(first)) {
    return parts.size() == 1 || calls_in(last) ? std::optional(TimeUnit{*time}) : std::nullopt;
  }
  const std::optional<double> amount = calls_in(first) ? calls_in(first) : work_in(first);
  const std::optional<double> period = nanoseconds_in(last);
  if (!amount || !period) return std::nullopt;
  if (calls_in(first)) return TimeUnit{*period / *amount, true};
  return TimeUnit{*period / *amount * (of_bits ? bits_in_byte : 1), true,
                  first.find("flop") != std::string_view::npos ? "GFLOP" : "GB"};
}

TimeUnit require_time_unit(std::string_view name, std::string_view where) {
  if (const std::optional<TimeUnit> unit = time_unit(name)) return *unit;
  fail(
      "{}: '{}' is no unit that opgate knows. It reads ns, us, ms and s, and rates such as ops/s, GB/s and "
      "TFLOP/s.",
      where, name);
}

}  // namespace opgate::formats
