#pragma once

#include "deliver.h"
#include "measure_flags.h"

namespace opgate::cli {

struct CheckFlags {
  SharedFlags shared;
  MeasureFlags measure;
  PostFlags post;
  std::optional<std::string> base;
  bool paired = false;
  std::vector<std::string> base_env;
  std::vector<std::string> head_env;
  std::optional<std::string> harness_from;
  std::optional<std::string> baseline;
  std::optional<std::string> result;
};

}  // namespace opgate::cli
