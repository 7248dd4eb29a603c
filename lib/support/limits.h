// The stated limits on input. Each is far above real use; docs/limits.md lists them.
#pragma once

#include <cstdint>

namespace opgate::limits {

inline constexpr std::int64_t file_bytes = std::int64_t{1} << 30;
inline constexpr std::int64_t suite_bytes = std::int64_t{16} << 20;
inline constexpr int nesting = 64;
inline constexpr int keys_in_object = 10'000;
inline constexpr std::int64_t suite_cases = 100'000;
inline constexpr std::int64_t runs = 1000;
inline constexpr std::int64_t tensor_bytes = std::int64_t{1} << 40;

}  // namespace opgate::limits
