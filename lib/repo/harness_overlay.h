// --harness-from: another commit's suite, providers and `harness` files, laid over a commit.
#pragma once

#include "repo/checkout.h"
#include "support/git.h"

namespace opgate::repo {

/// The overlay that `harness` gives `commit`. `suite_path` is the suite's file in `harness`.
HarnessOverlay plan_overlay(const Git& git, const std::string& commit, const std::string& harness,
                            const std::string& suite_path);

/// Names the replaced files, since a kernel that is written in a provider's own file goes with it.
std::string overlay_note(const HarnessOverlay& overlay, const std::string& commit);

/// An Error where the overlay has taken away all that the base and the head differ in. `same_providers` says
/// that both sides were seen to load the same code, so that a source which neither loaded is no difference.
void refuse_identical_sides(const Checkout& base, const Checkout& head, bool same_providers);

}  // namespace opgate::repo
