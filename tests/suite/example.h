// A small catalog, and short ways to expand a suite against it.
#pragma once

#include "suite/suite.h"
#include "support/error.h"

namespace opgate::suite {

inline Catalog example_catalog() {
  Catalog catalog;
  catalog.operators = {
      {"sum", "builtin", {{"n"}}, {"f32", "f16"}, {"uniform", "shifted"}},
      {"gemm",
       "builtin",
       {{"m"}, {"n"}, {"k"}, {"layout", ValueType::text, "nn"}, {"alpha", ValueType::number, 1.0}}},
  };
  catalog.implementations = {{"sum", "loop", DeviceKind::cpu},
                             {"sum", "wide", DeviceKind::cpu, "mine", {"f32"}},
                             {"sum", "cub", DeviceKind::cuda},
                             {"gemm", "blas", DeviceKind::cpu}};
  return catalog;
}

inline std::vector<Case> cases_of(const std::string& text, DeviceKind device = DeviceKind::cpu) {
  return expand(parse(text, "opgate.toml"), example_catalog(), device);
}

inline std::vector<std::string> ids_of(const std::vector<Case>& cases) {
  std::vector<std::string> ids;
  ids.reserve(cases.size());
  for (const Case& c : cases) ids.push_back(c.id);
  return ids;
}

inline std::string error_of(const std::string& text) {
  try {
    cases_of(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// Four lines: a [[case]] that still needs its shape.
inline std::string sum_table(const std::string& rest = "shape = { n = 8 }\n") {
  return "[[case]]\nop = 'sum'\nimpl = 'loop'\ndtype = 'f32'\n" + rest;
}

}  // namespace opgate::suite
