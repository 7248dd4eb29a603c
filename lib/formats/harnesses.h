// One reader a harness. Each gives nothing where the file is not its own, and an Error where it is but is
// wrong.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "formats/read.h"

namespace opgate::formats {

struct Input {
  fs::path path;
  std::string name;  ///< for errors
  ReadOptions options;
};

using Results = std::optional<std::vector<Result>>;

Results read_google_benchmark(const nlohmann::ordered_json& json, const Input& input);
Results read_nvbench(const nlohmann::ordered_json& json, const Input& input);
Results read_pytest_benchmark(const nlohmann::ordered_json& json, const Input& input);
Results read_action_benchmark(const nlohmann::ordered_json& json, const Input& input);
Results read_tritonbench_json(const nlohmann::ordered_json& json, const Input& input);

Results read_tritonbench_csv(std::string_view text, const Input& input);
Results read_plain_csv(std::string_view text, const Input& input);

}  // namespace opgate::formats
