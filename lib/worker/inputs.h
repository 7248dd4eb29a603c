// Makes a trial's inputs.
#pragma once

#include "worker/stage.h"

namespace opgate::worker {

/// How the `index`-th tensor is drawn for a seed, where the case's inputs are `inputs`.
Recipe recipe_for(const PlannedTensor& tensor, std::string_view inputs, std::int64_t seed, std::size_t index);

/// `plan` and `problem` are the trial's: the staged ones, or a probe's.
void make_inputs(Registry& registry, Backend& backend, const Stage& stage, const Plan& plan,
                 const Problem& problem, std::int64_t seed);

}  // namespace opgate::worker
