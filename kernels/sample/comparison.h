// Whether a sampler's tokens are allowed, follow their distributions, and depend on the seed.
#pragma once

#include "opgate/call.hpp"

namespace opgate::kernels::sample {

/// Many tokens are nearly equally likely, so that even a few draws of the likeliest are too many.
inline constexpr const char* flat_probe = "flat";
/// The same logits with another seed. It must be the next probe.
inline constexpr const char* reseeded_probe = "reseeded";

double compare_draws(const Call& call, std::size_t index);

}  // namespace opgate::kernels::sample
