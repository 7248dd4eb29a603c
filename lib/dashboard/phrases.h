// The words for a trend's parts, shared by the terminal and the page. They come back as raw text.
#pragma once

#include "history/trend.h"

namespace opgate::dashboard {

std::string format_level(double value, std::string_view unit);
/// "+12.3%", "260 times", or "from 0"
std::string format_ratio(double ratio);
/// "driver 570.86 → 580.65; kernel a → b"
std::string describe_causes(const std::vector<history::Cause>& causes);
/// The short commit or, for a run without one, its date.
std::string run_label(const history::PastRun& run);
/// "0123abcd", or "0123abcd..4567cdef (3 commits)", which git log takes as it is.
std::string describe_range(const history::Trend& trend, const history::Series& series,
                           const history::LevelChange& change);

/// At most `count` heights from 0 to 1, each the median of a stretch. Noise fills little of that range, so
/// that a quiet series looks flat.
std::vector<double> spark_heights(const history::Series& series, std::size_t count);

}  // namespace opgate::dashboard
