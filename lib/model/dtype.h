#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opgate {

/// opgate's name for a dtype, from any usual spelling: `fp16`, `float16` and `half` give `f16`.
std::optional<std::string> canonical_dtype(std::string_view spelling);
std::vector<std::string> dtype_names();

}  // namespace opgate
