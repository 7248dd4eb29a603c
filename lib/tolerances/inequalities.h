// What a `<` or `>` means to the assertion that holds it.
#pragma once

#include "tolerances/tokens.h"

namespace opgate::tolerances {

/// `counts_misses` is as in `(error > 0.01).mean() < 0.05`, and `other` as in the mask of `y[x < 0.5]`.
enum class Role { must_hold, must_fail, counts_misses, other };

/// Of the sign at `at`.
Role role_of_comparison(Tokens statement, std::size_t at);

/// The whole left side, where that is a number as in `0.9 < x`; else empty.
Tokens lone_number_before(Tokens statement, std::size_t at);

}  // namespace opgate::tolerances
