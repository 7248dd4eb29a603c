// The pieces of Markdown that the comment is made of. Each clips what it shows, so that no single row can
// crowd out the rest.
#pragma once

#include "report/digest.h"
#include "report/kernels.h"

namespace opgate::report::comment {

std::string name(std::string_view text);
std::string prose(std::string_view text);
/// `summary` must be opgate's own words: it is HTML.
std::string folded(std::string_view summary, std::string_view body);
/// Says how many of `total` a list of `most` leaves out; empty where it holds them all.
std::string left_out(std::size_t total, std::size_t most, std::string_view noun);

/// A bullet for each of the first `most` groups of like findings. Those after the first `open` are folded.
std::string finding_list(const std::vector<Findings>& groups, std::size_t most, std::size_t open = SIZE_MAX);
/// Time, rate and error before and after, for the first `most`.
std::string comparison_table(const Cases& cases, std::size_t most);
/// The same with each case's share of the peak and its speed-up.
std::string passing_table(const Digest& digest, std::size_t most);
/// The kernels before and after, as a diff. Cases with the same ones stand together above them.
std::string kernel_diffs(const Cases& cases, std::size_t most);
/// The lines of one such diff.
std::string diff_lines(const KernelChange& change);
/// The first `most` failures, under a heading for each cause.
std::string failure_sections(const Digest& digest, const Causes& causes, std::size_t most);
/// The device, versions and variables of both sides.
std::string environment_table(const Verdict& verdict, std::size_t most);

}  // namespace opgate::report::comment
